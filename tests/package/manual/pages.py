"""Reads the manual's Markdown, as GitHub does."""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    """A fenced block, with the text between it and the one before."""

    line: int
    lead: str
    language: str
    text: str


def all_pages() -> list[Path]:
    return sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def blocks(text: str) -> list[Block]:
    found, end = [], 0
    for match in FENCED.finditer(text):
        found.append(Block(line_at(text, match.start()), text[end : match.start()].strip(), *match.groups()))
        end = match.end()
    return found


def without_blocks(text: str) -> str:
    """Keeps the numbers of the other lines."""
    return FENCED.sub(lambda match: "\n" * match[0].count("\n"), text)


class Anchors:
    """Gives the anchor of each heading of one page, in order."""

    def __init__(self) -> None:
        self.seen: Counter[str] = Counter()

    def add(self, heading: str) -> str:
        words = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", heading)
        anchor = re.sub(r"[^\w\- ]", "", words.strip().lower()).replace(" ", "-")
        earlier = self.seen[anchor]
        self.seen[anchor] += 1
        return f"{anchor}-{earlier}" if earlier else anchor


def anchors_of(text: str) -> set[str]:
    anchors = Anchors()
    return {anchors.add(heading) for heading in re.findall(r"^#+ (.*)", without_blocks(text), re.MULTILINE)}


def finish(problems: list[str], success: str) -> None:
    if problems:
        sys.exit("\n".join(problems))
    print(success)
