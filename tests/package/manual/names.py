"""Checks that each weir_ or WEIR_ name in the manual exists, and that the reference lacks no function."""

import re
from collections.abc import Iterator
from pathlib import Path

from declarations import COMMENT, NAME, public_headers, public_names
from pages import ROOT, all_pages, finish, line_at, read

SOURCE_FOLDERS = (".ci", "bindings", "core", "async", "graph", "cmake", "examples", "tests")
ABOUT_INTERNALS = ("architecture.md", "contributing.md")
WORD = re.compile(rf"(?:\b|(?<=-D)){NAME}")


def sources() -> Iterator[tuple[Path, str]]:
    paths = [ROOT / "CMakeLists.txt", ROOT / "dev"]
    for folder in SOURCE_FOLDERS:
        paths += (path for path in (ROOT / folder).rglob("*") if path.is_file())
    for path in paths:
        if path.suffix != ".pyc" and path.parent != Path(__file__).resolve().parent:
            yield path, path.read_text(encoding="utf-8", errors="replace")


def names_in_sources() -> tuple[set[str], set[str]]:
    """The names of settings, CMake functions and metrics; and those, with every other name in the code."""
    settings: set[str] = set()
    everything: set[str] = set()
    for path, text in sources():
        is_c = path.suffix in (".c", ".h", ".cpp", ".cu")
        code = COMMENT.sub("", text) if is_c else re.sub(r"^\s*#.*", "", text, flags=re.MULTILINE)
        everything.update(WORD.findall(code))
        settings.update(WORD.findall(" ".join(re.findall(r'"(?:\\.|[^"\\\n])*"', code)) if is_c else code))
    return settings, everything


def exists(name: str, known: set[str]) -> bool:
    return any(each.startswith(name) for each in known) if name.endswith("_") else name in known


def main() -> None:
    headers = public_headers()
    public = {name for header in headers for name in public_names(header)}
    tags = {tag for header in headers for tag in re.findall(rf"typedef struct ({NAME})", read(header.path))}
    settings, everything = names_in_sources()

    # A plain search, as a check on the parser behind the reference.
    problems = [
        f"{header.path.relative_to(ROOT)}: the reference lacks {name}"
        for header in headers
        for name in re.findall(rf"^WEIR_API [^(]*?({NAME})\(", read(header.path), re.MULTILINE)
        if name not in public and "__" not in name
    ]
    count = 0
    for page in all_pages():
        known = public | tags | (everything if page.name in ABOUT_INTERNALS else settings)
        text = re.sub(r"(?<=\]\()[^)\s]+", "", read(page))  # an anchor has names in lower case
        for match in WORD.finditer(text):
            count += 1
            if not exists(match[0], known):
                problems.append(f"{page.relative_to(ROOT)}:{line_at(text, match.start())}: no {match[0]}")
    finish(problems, f"{count} uses of names are right")


if __name__ == "__main__":
    main()
