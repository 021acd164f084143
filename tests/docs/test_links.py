"""Links lead somewhere, and every page and picture is reached by one."""

import re

import pytest

from docs.pages import PAGES, ROOT, anchors, blocks, links

OTHER_PROJECTS = {
    "grid.py",
    "easy.py",
    "subset.py",
    "checkdata.py",
    "test_svm.py",
    "test_sparse.py",
}


def targets(page):
    """Each local link's file and anchor."""
    local = (link.partition("#") for link in links(page) if "://" not in link)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in local]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in targets(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    listed = {path for path, _ in targets(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/*.md")} <= listed


def test_every_picture_is_shown():
    shown = {path for page in PAGES for path, _ in targets(page)}
    pictures = (each for each in ROOT.glob("docs/figures/*.*") if each.suffix != ".py")
    assert {each.resolve() for each in pictures} <= shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_source_files_that_a_page_names_exist(page):
    named = re.findall(r"`([\w/]+\.py)`", page.read_text(encoding="utf-8"))
    own = "".join(block.text for block in blocks(page))
    missing = [name for name in named if name not in own and not any(sources(name))]
    assert not [name for name in missing if name not in OTHER_PROJECTS]


def sources(name):
    folders = ("svmlab", "plugins", "tests", "benchmarks", "docs")
    return (path for each in folders for path in (ROOT / each).rglob("*.py") if path.match(name))
