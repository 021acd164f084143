"""The manual's pages, as Markdown's parser sees them."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


@dataclass(frozen=True)
class Block:
    """A fenced block. `excuse` is the reason in a `<!-- not run: REASON -->` just above it."""

    language: str
    text: str
    line: int
    excuse: str | None


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    for before, token in pairwise(tokens(page)):
        if token.type == "fence":
            excuse = re.fullmatch(r"<!-- not run: (.+) -->\s*", before.content, re.DOTALL)
            yield Block(token.info, token.content, token.map[0] + 1, excuse and excuse[1])


def links(page):
    """The target of each link and picture."""
    pieces = (piece for token in tokens(page) for piece in token.children or ())
    return [target for each in pieces if (target := each.attrGet("href") or each.attrGet("src"))]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = (text for tag, text in pairwise(tokens(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", each.content.lower()).replace(" ", "-") for each in headings}


def table_rows(page):
    """Each row of each table, as a mapping from its column's heading to its Markdown."""
    for tag, token in pairwise(tokens(page)):
        if tag.type == "table_open":
            headings = []
        elif tag.type == "tr_open":
            cells = []
        elif tag.type in ("th_open", "td_open"):
            (headings if tag.type == "th_open" else cells).append(token.content)
        elif tag.type == "tr_close" and cells:
            yield dict(zip(headings, cells, strict=True))
