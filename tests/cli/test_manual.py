"""The manual's links lead somewhere, and its index has every page."""

import re

import pytest

from harness import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def links_of(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), f"{target.name}#{anchor}"


def test_index_has_every_page():
    index = ROOT / "docs/README.md"
    assert set((ROOT / "docs").rglob("*.md")) - {page for page, _ in links_of(index)} == {index}
