"""Checks weir's API against its two records, cmake/exports.txt and tests/package/abi/api.txt, or updates them."""

import argparse
import subprocess
from collections.abc import Iterator
from pathlib import Path

from growth import breaks
from headers import LAYERS, Facts, Headers

Exports = dict[str, tuple[str, str]]
"""From each function to its layer and its symbol version."""

ROOT = Path(__file__).resolve().parents[3]
EXPORTS = ROOT / "cmake/exports.txt"
API = ROOT / "tests/package/abi/api.txt"
LIBRARIES = {"weir-core": {"core"}, "weir": {"core", "async", "graph"}, "weir-pipeline": {"pipeline"}}
UNRECORDED = "is not recorded; run ./dev abi"


def lines_of(record: Path) -> list[str]:
    return [line for line in record.read_text().splitlines() if line and not line.startswith("#")]


def write(record: Path, title: str, lines: list[str]) -> None:
    record.write_text("".join(f"{line}\n" for line in [f"# {title} `./dev abi` writes this file.", *lines]))


def recorded_exports() -> Exports:
    return {name: (layer, version) for layer, name, version in map(str.split, lines_of(EXPORTS))}


def recorded_facts() -> Facts:
    return {key: fact for key, _, fact in (line.partition(": ") for line in lines_of(API))}


def symbols_of(library: Path, which: str) -> set[str]:
    command = ["nm", "--dynamic", which, "--with-symbol-versions", "--portability", str(library)]
    listing = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    # The versions themselves are listed as absolute symbols.
    return {name for name, kind, *_ in map(str.split, listing.splitlines()) if kind != "A"}


def name_of(library: Path) -> str:
    return library.name.removeprefix("lib").partition(".")[0]


def private_imports(library: Path) -> set[str]:
    """The internal functions that it needs from libweir, spelled as libweir's exports are."""
    imports = symbols_of(library, "--undefined-only")
    return {name.replace("@", "@@") for name in imports if "@WEIR_PRIVATE_" in name}


def lost_exports(recorded: Exports, declared: dict[str, str]) -> Iterator[str]:
    for name, (layer, _) in recorded.items():
        for library, layers in LIBRARIES.items():
            if layer in layers and declared.get(name) not in layers:
                yield f"{name} is recorded for lib{library}, whose headers no longer declare it"


def check_exports(headers: Headers, libraries: list[Path]) -> Iterator[str]:
    recorded, declared = recorded_exports(), headers.layers_of_functions()
    yield from lost_exports(recorded, declared)
    for name, layer in declared.items():
        if name not in recorded or recorded[name][0] != layer:
            yield f"{name}, in the headers of {layer}, {UNRECORDED}"
    by_name = {name_of(library): library for library in libraries}
    for short_name, library in by_name.items():
        layers = LIBRARIES[short_name]
        expected = {f"{name}@@{version}" for name, (layer, version) in recorded.items() if layer in layers}
        if short_name == "weir":
            expected |= private_imports(by_name["weir-pipeline"])
        found = symbols_of(library, "--defined-only")
        yield from (f"{library.name} does not export {name}" for name in sorted(expected - found))
        yield from (
            f"{library.name} exports {name}, which is not listed" for name in sorted(found - expected)
        )


def check_api(headers: Headers) -> Iterator[str]:
    old, new = recorded_facts(), headers.facts()
    broken = list(breaks(old, new))
    yield from broken or (f"{key} {UNRECORDED}" for key in sorted(old | new) if old.get(key) != new.get(key))


def update(headers: Headers, afresh: bool) -> Iterator[str]:
    exports = {} if afresh else recorded_exports()
    old = {} if afresh else recorded_facts()
    declared, new = headers.layers_of_functions(), headers.facts()
    if broken := [*lost_exports(exports, declared), *breaks(old, new)]:
        yield from broken
        yield "The API may only grow, so the records are unchanged."
        return

    versions = {name: version for name, (_, version) in exports.items()}
    lines = [
        f"{layer} {name} {versions.get(name, f'WEIR_{headers.version()}')}"
        for layer in LAYERS
        for name in sorted(declared)
        if declared[name] == layer
    ]
    write(EXPORTS, "Each exported function, with its layer and its symbol version.", lines)
    # By name, with a struct's fields in their own order.
    keys = sorted(new, key=lambda key: key.split()[1].partition(".")[0])
    write(API, "What programs may rely on in the public headers.", [f"{key}: {new[key]}" for key in keys])
    print(f"Recorded {len(lines)} exported functions, and {len(new.keys() - old.keys())} new declarations.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", required=True)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("exports").add_argument("libraries", nargs="+", type=Path)
    commands.add_parser("api")
    commands.add_parser("update").add_argument("--afresh", action="store_true")
    args = parser.parse_args()

    headers = Headers(ROOT, args.clang)
    if args.command == "exports":
        problems = check_exports(headers, args.libraries)
    elif args.command == "api":
        problems = check_api(headers)
    else:
        problems = update(headers, args.afresh)
    if report := "\n".join(problems):
        raise SystemExit(report)


if __name__ == "__main__":
    main()
