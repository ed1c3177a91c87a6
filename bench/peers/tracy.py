"""Tracy, as conda-forge builds it, sending its zones to a viewer that discards them."""

from bench.loop import Contender, Timing, time_loop
from bench.peers.isolation import isolated, require_isolation
from bench.process import progress, run
from bench.workspace import Workspace

VERSION = "0.13.1"
NAME = f"Tracy {VERSION}"
NOTE = "its worker threads are counted, the viewer is not"
SPANS = 10_000_000


def set_up(workspace: Workspace) -> Contender:
    require_isolation()
    prefix = workspace.root / f"tracy-{VERSION}"
    if not (prefix / "lib/libTracyClient.so").exists():
        package = f"tracy-profiler-client={VERSION}"
        progress(f"Installing {package} from conda-forge in {prefix}")
        channel = ("--override-channels", "--channel", "conda-forge")
        cache = ("--root-prefix", workspace.root / "micromamba")
        run("micromamba", "create", "--yes", *channel, *cache, "--prefix", prefix, package)
    workspace.configure(f"-DTracy_DIR={prefix}/lib/cmake/Tracy")
    command = isolated("tracy.sh", workspace.program("tracy-sink"), workspace.program("span-tracy"))

    def contender(threads: int) -> Timing:
        return time_loop(command, threads, SPANS)

    return contender
