"""A real Chromium: the one that WELLKEPT_TEST_CHROMIUM names, or else the system's."""

import os
import shutil
from contextlib import contextmanager

from tests.support.databases import missing


@contextmanager
def launched():
    """Playwright keeps an event loop running in this thread, so close it before any test that starts its own."""
    program = os.environ.get("WELLKEPT_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        missing("Install Chromium, or set WELLKEPT_TEST_CHROMIUM to a browser's path.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def signed_in(browser, served, options=None, **labels):
    """A tab on the Memory page. A script error in it fails the test."""
    context = browser.new_context(base_url=served.url, reduced_motion="reduce", **(options or {}))
    context.set_default_timeout(30_000)
    cookies = served.browser(**labels).cookies
    context.add_cookies([{"name": name, "value": value, "url": served.url} for name, value in cookies.items()])
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    try:
        yield page
    finally:
        context.close()
    assert not errors
