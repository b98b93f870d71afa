"""Fails if object files call each other in a circle. It takes a file that lists them, one on a line."""

import graphlib
import subprocess
import sys
from pathlib import Path


def symbols(path: str, which: str) -> list[str]:
    command = ["nm", "--extern-only", which, "--format=just-symbols", path]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()


def main() -> None:
    objects = Path(sys.argv[1]).read_text().splitlines()
    if not objects:
        raise SystemExit("no object files are listed")
    owners = {name: path for path in objects for name in symbols(path, "--defined-only")}
    # For each file, the files that it uses, each with one symbol as the evidence.
    uses = {
        path: {owners[name]: name for name in symbols(path, "--undefined-only") if name in owners}
        for path in objects
    }
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1]
        steps = [f"{user} uses {uses[user][used]}" for used, user in zip(circle, circle[1:], strict=False)]
        raise SystemExit("\n  ".join(["These files call each other in a circle:", *reversed(steps)])) from None


if __name__ == "__main__":
    main()
