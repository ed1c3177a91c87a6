# lttng.sh FOLDER PROGRAM [ARG]...: runs PROGRAM in an LTTng session, and leaves the trace and
# session.xml, which counts the losses, in FOLDER. For isolation.py to run.
folder=$1
shift
mkdir -p "$folder/no-sessions"
export LTTNG_HOME="$folder"

# Daemons and programs find each other in these two folders. New ones hide the system's daemon.
mount -t tmpfs private /run
mount -t tmpfs private /dev/shm
ip link set lo up

lttng-sessiond --background --no-kernel --group root --load "$folder/no-sessions" >&2
daemon_pid=$(cat /run/lttng/lttng-sessiond.pid)
trap 'kill "$daemon_pid"' EXIT

control() {
    lttng --no-sessiond --group root "$@"
}

{
    control create bench --output "$folder/trace"
    # 16 MB for each CPU. The default, 2 MB, overflows at this rate.
    control enable-channel --userspace --subbuf-size 2M --num-subbuf 8 spans
    control enable-event --userspace --channel spans 'bench:*'
    control start
} >/dev/null
"$@"
control stop >/dev/null
control --mi xml list bench >"$folder/session.xml"
