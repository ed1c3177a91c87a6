# tracy.sh SINK PROGRAM [ARG]...: runs PROGRAM, with SINK as its viewer. For isolation.py to run.
sink=$1
shift
ip link set lo up

# Zones alone are compared, so Tracy does not pay for its sampling of stacks and context switches.
export TRACY_NO_SYS_TRACE=1 TRACY_ONLY_LOCALHOST=1 TRACY_ONLY_IPV4=1 TRACY_PORT=8086

"$sink" $TRACY_PORT &
sink_pid=$!
"$@"
wait $sink_pid
