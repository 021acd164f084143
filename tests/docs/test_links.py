"""Links lead somewhere, and every page and picture is reached by one."""

import pytest

from docs.pages import PAGES, ROOT, anchors, links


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
    assert {each.resolve() for each in ROOT.glob("docs/figures/*.[pgs][niv][gf]")} <= shown
