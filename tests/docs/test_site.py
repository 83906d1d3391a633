"""The manual builds as a site that stands alone, and it and the code name only what exists."""

import pkgutil
import re
import subprocess
import sys

import pytest

from tests.docs.tutorial import PICTURES, ROOT, TUTORIAL

pytestmark = pytest.mark.slow

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return folder


def in_pages(pattern):
    found = {match for page in PAGES for match in re.findall(pattern, page.read_text())}
    assert found
    return sorted(found)


def test_the_site_loads_nothing_from_another_host(site):
    outside = r"""["']?(?:https?:)?//"""
    loads = re.compile(rf"(?:\bsrc=|<link[^>]*\bhref=|url\(|@import ){outside}")
    files = [*site.rglob("*.html"), *site.rglob("*.css")]
    assert site / "index.html" in files
    assert [file.name for file in files if loads.search(file.read_text())] == []


def test_the_api_reference_has_every_exported_name(site):
    page = (site / "api.html").read_text()
    modules = re.findall(r"^::: (\S+)", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    names = [
        f"{module}.{name}"
        for module in modules
        for name in getattr(pkgutil.resolve_name(module), "__all__", ())
    ]
    assert "filmroom.Lab" in names
    assert [name for name in names if f'id="{name}"' not in page] == []


def test_every_page_that_the_source_mentions_exists():
    files = [p for p in ROOT.glob("src/**/*") if p.is_file() and "__pycache__" not in p.parts]
    mentions = {m for file in files for m in re.findall(rb"docs/[\w/-]+\.md", file.read_bytes())}
    assert mentions
    assert [page for page in mentions if not (ROOT / page.decode()).is_file()] == []


def test_every_path_that_a_page_names_exists():
    paths = in_pages(r"`((?:src|tests|benchmarks|scripts|docs)/[\w./-]*)`")
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_python_name_that_a_page_gives_imports():
    not_python = {"filmroom.toml", "filmroom.proposers"}
    for name in in_pages(r"`(filmroom(?:\.\w+)+)[`(]"):
        assert name in not_python or pkgutil.resolve_name(name), name


def test_the_tutorial_shows_exactly_the_pictures_that_it_makes():
    assert set(re.findall(r"\]\(images/(.*?)\)", TUTORIAL.read_text())) == set(PICTURES)
