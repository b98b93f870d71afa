"""Checks that each relative link in the manual leads to a file, and to a heading if it names one."""

import re
from pathlib import Path
from urllib.parse import unquote

from pages import ROOT, all_pages, anchors_of, finish, line_at, read, without_blocks


def problem_with(page: Path, link: str, anchors: dict[Path, set[str]]) -> str | None:
    file, _, anchor = unquote(link).partition("#")
    target = (page.parent / file).resolve() if file else page
    if not target.is_relative_to(ROOT) or not target.exists():
        return "leads to no file of the project"
    if anchor and anchor not in anchors.get(target, set()):
        return "names no heading of that page"
    return None


def main() -> None:
    anchors = {page: anchors_of(read(page)) for page in all_pages()}
    problems, linked, count = [], {ROOT / "README.md"}, 0
    for page in anchors:
        text = re.sub(r"`[^`\n]*`", "code", without_blocks(read(page)))
        for match in re.finditer(r"\]\((?!\w+:)([^)\s]+)\)", text):
            count += 1
            linked.add((page.parent / match[1].partition("#")[0]).resolve())
            if problem := problem_with(page, match[1], anchors):
                place = f"{page.relative_to(ROOT)}:{line_at(text, match.start())}"
                problems.append(f"{place}: {match[1]} {problem}")
    problems += [f"no link leads to {page.relative_to(ROOT)}" for page in anchors if page not in linked]
    finish(problems, f"{count} links resolve")


if __name__ == "__main__":
    main()
