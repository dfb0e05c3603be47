import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.house import House
from tests.browser.phone import PHONE, Phone
from tests.browser.slow_link import SlowLink

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium or "AXE" not in os.environ:
        pytest.fail("Run these with `make test-browser`, which installs Chromium and axe-core.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def house():
    # Not tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        house = House(Path(folder))
        yield house
        house.close()


@pytest.fixture
def scan(browser, house):
    """Opens the table on a new device, which shares nothing with any other."""
    phones = []

    def scan(key=house.key, viewport=PHONE, *, through=house, locale="en-GB"):
        context = browser.new_context(
            viewport=viewport,
            is_mobile=True,
            has_touch=True,
            reduced_motion="reduce",
            locale=locale,
        )
        context.set_default_timeout(30_000)
        phones.append(Phone(context, f"{through.address}#{key}"))
        return phones[-1]

    yield scan
    for phone in phones:
        phone.page.context.close()
    errors = [error for phone in phones for error in phone.errors]
    assert not errors, "\n".join(errors)


@pytest.fixture
def slow_link(house):
    """Call it once the table runs."""
    with contextlib.ExitStack() as links:
        yield lambda: links.enter_context(contextlib.closing(SlowLink(house.port)))
