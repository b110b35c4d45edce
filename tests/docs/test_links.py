"""What the manual points at is there: pages, headings, pictures and source files."""

import re
from functools import cache

from docs.pages import PAGES, ROOT, each_page, prose

SOURCES = ("bench", "cmake", "docs", "examples", "include", "python", "src", "tests")
SOURCE_PATH = re.compile(rf"(?:{'|'.join(SOURCES)})/[\w./-]*|[\w./-]+\.(?:c|h|kernel|cmake)")


def links(page):
    """Those within the project, each as a path and an anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@cache
def source_paths():
    found = (path for folder in SOURCES for path in [ROOT / folder, *(ROOT / folder).rglob("*")])
    return "".join(f"/{path.relative_to(ROOT)}\n" for path in found)


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists(), f"there is no {path}"
        assert not anchor or anchors(path).count(anchor) == 1, f"{path}#{anchor}"


@each_page
def test_the_source_files_that_a_page_names_exist(page):
    named = filter(SOURCE_PATH.fullmatch, re.findall(r"`([^`]*)`", prose(page)))
    assert not [name for name in named if f"/{name.rstrip('/')}\n" not in source_paths()]


def test_the_index_or_a_guide_lists_every_page():
    indexes = [page for page in PAGES if page.name == "README.md"]
    listed = {path for index in indexes for path, _ in links(index)}
    assert set(PAGES) - listed == {ROOT / "README.md"}
