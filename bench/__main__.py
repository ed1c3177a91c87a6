"""Measures spanreel against its targets. A miss is shown; only a wrong result is a failure."""

import argparse
import os
import platform
import sys
from pathlib import Path

from bench.process import BenchError
from bench.suites import SUITES
from bench.table import render
from bench.workspace import Workspace


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a build of the demo preset")
    parser.add_argument("--clip", type=Path, required=True, help="the video for the demo")
    parser.add_argument("--work", type=Path, required=True, help="where to install and record")
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default: all")
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name not in SUITES:
            parser.error(f"no suite is called '{name}'; there are {', '.join(SUITES)}")
    return arguments


def describe_machine() -> str:
    fields = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    models = (value.strip() for key, _, value in fields if key.strip() == "model name")
    cores = len(os.sched_getaffinity(0))
    return f"{next(models, platform.machine())}, {cores} cores, load {os.getloadavg()[0]:.1f}"


def main() -> None:
    arguments = parse_arguments()
    workspace = Workspace(arguments.work.resolve(), arguments.build, arguments.clip)
    print(describe_machine())
    workspace.set_up()
    for name in arguments.suites or SUITES:
        suite = SUITES[name]
        print(f"\n{name}: {suite.__doc__}", flush=True)
        print(render(suite(workspace)), flush=True)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
