"""The website, built with warnings as errors."""

import shutil
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from coursekit.grading.commands.init import list_built_in_assignments
from coursekit.grading.commands.simulate import load_model_answers
from tests.grading.helpers import run_command

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("build")
    options = ["-qW", "-c", "docs", "-d", directory / "doctrees"]
    run_command("sphinx", *options, ".", directory / "site", cwd=ROOT)
    return directory / "site"


@cache
def parse_page(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def test_each_link_anchor_and_image_exists(site):
    pages = list(site.rglob("*.html"))
    assert {"index.html", "09_case_study.html", "glossary.html"} <= {page.name for page in pages}
    for page in pages:
        for tag in parse_page(page).select("a[href], img[src]"):
            url = urlsplit(tag.get("href") or tag["src"])
            if not url.scheme:
                target = (page.parent / unquote(url.path)).resolve() if url.path else page
                assert target.is_file(), (page.name, url)
                assert not url.fragment or parse_page(target).find(id=unquote(url.fragment)), url


def test_it_has_no_solution(site):
    assert not list(site.rglob("*.ipynb"))
    text = "".join("".join(parse_page(page).text.split()) for page in site.rglob("*.html"))
    for assignment in list_built_in_assignments():
        for cell, answer in load_model_answers(assignment).items():
            assert "".join(answer.split())[-150:] not in text, cell


def test_search_works_and_each_page_fits_a_phone(site):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.route(lambda url: not url.startswith("file:"), lambda route: route.abort())
        for path in site.rglob("*.html"):
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= 375, path.name
        page.goto(f"{(site / 'search.html').as_uri()}?q=SMOTE")
        page.wait_for_selector("ul.search a[href*='08_remedies']")
