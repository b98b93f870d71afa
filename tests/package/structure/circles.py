"""Fails if object files call each other in a circle. It takes a file that lists them, one on a line."""

import graphlib
import itertools
import subprocess
import sys
from pathlib import Path


def symbols(objects: list[str], which: str) -> list[tuple[str, str]]:
    """Pairs of a file and a name."""
    command = ["nm", "--extern-only", which, "--print-file-name", *objects]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return [(line.rpartition(":")[0], line.split()[-1]) for line in lines]


def main() -> None:
    objects = Path(sys.argv[1]).read_text().splitlines()
    if not objects:
        raise SystemExit("no object files are listed")
    owners = {name: path for path, name in symbols(objects, "--defined-only")}
    # For each file, the files that it uses, each with one symbol as the evidence.
    uses: dict[str, dict[str, str]] = {path: {} for path in objects}
    for path, name in symbols(objects, "--undefined-only"):
        if name in owners:
            uses[path][owners[name]] = name
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1]
        steps = [f"{user} uses {uses[user][used]}" for used, user in itertools.pairwise(circle)]
        raise SystemExit(
            "\n  ".join(["These files call each other in a circle:", *reversed(steps)])
        ) from None


if __name__ == "__main__":
    main()
