"""The pages of the manual, split into prose and fenced blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
FENCED = re.compile(
    r"^(?P<indent> *)(?P<fence>```+|~~~+)(?P<language>.*)\n(?P<text>(?:.*\n)*?) *(?P=fence) *$",
    re.MULTILINE,
)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@dataclass
class Sample:
    line: int  # of its first line of code
    language: str
    text: str
    shown: str | None = None  # what the page says that it prints


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def samples(page):
    """Its fenced blocks. One of `text` is the output of the block right before it."""
    source, found, end = page.read_text("utf-8"), [], 0
    for block in FENCED.finditer(source):
        text = re.sub(f"(?m)^{block['indent']}", "", block["text"])
        follows = found and found[-1].shown is None and source[end : block.start()].isspace()
        if block["language"] == "text" and follows:
            found[-1].shown = text
        else:
            line = source.count("\n", 0, block.start("text")) + 1
            found.append(Sample(line, block["language"], text))
        end = block.end()
    return found
