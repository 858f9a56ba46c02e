"""The manual: the commands of the README and the task pages work, and every link leads somewhere.

tests/support/manual.py says how a page marks a block that cannot run here.
"""

import re

import pytest

from tests.support.common import ROOT
from tests.support.manual import Reader, prose_of

README = ROOT / "README.md"
DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [README, ROOT / "CHANGELOG.md", *DOCS, *ROOT.glob("skills/*/*.md")]
TASKS = re.findall(
    r"\]\((docs/[\w-]+\.md)\)", prose_of(README).split("\n## Tasks\n")[1].split("\n## ")[0]
)
# pytest would take seconds to load the other plugins that are installed for these tests.
ONLY_OUR_PLUGIN = {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_PLUGINS": "evalfleet.pytest_plugin",
}


def links_of(page):
    return re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))


def anchors_of(page):
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in links_of(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", ["README.md", *TASKS])
def test_the_commands_work_and_print_what_the_page_shows(page, sqlite_tenant, tmp_path):
    own = {
        "SERVER_URL": sqlite_tenant.server.started["http"],
        "RECEIVER": sqlite_tenant.receiver_url,
    }
    reader = Reader(tmp_path, sqlite_tenant.env | own | ONLY_OUR_PLUGIN)
    assert reader.follow(ROOT / page), "a task page needs a command that runs"


@pytest.mark.parametrize(
    "blocks",
    [
        "```sh\nevalfleet check absent.toml\necho on\n```\n",
        "<!-- exits 1 -->\n```sh\necho fine\n```\n",
        "```sh\necho one\n```\n\n```text\nanother\n```\n",
    ],
)
def test_a_page_that_is_wrong_fails(blocks, sqlite_tenant, tmp_path):
    (tmp_path / "page.md").write_text(blocks)
    with pytest.raises(AssertionError):
        Reader(tmp_path, sqlite_tenant.env).follow(tmp_path / "page.md")


def test_every_relative_link_and_anchor_leads_somewhere():
    assert [(page.name, link) for page in PAGES for link in broken_links(page)] == []


def test_a_missing_page_and_a_missing_heading_are_both_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text("# A `b`\n[1](#a-b) [2](a.md#c) [3](b.md)\n")
    assert broken_links(page) == ["a.md#c", "b.md"]


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page.name}" for page in DOCS} <= set(links_of(README))
