"""Reads about a dozen of a site's most informative pages."""

import re
from collections.abc import Callable
from contextlib import closing, suppress
from html import unescape
from urllib.parse import urljoin, urlsplit

from wellkept.entries.writing.secrets import mask_secrets
from wellkept.learning.company.finding import most_telling
from wellkept.learning.company.publishing import Material
from wellkept.learning.website import pages
from wellkept.learning.website.addresses import Frontier, page_of, site_of, web_url
from wellkept.learning.website.fetching import Fetcher, OutOfTime
from wellkept.types.company import Consulted
from wellkept.types.errors import Error, Unavailable
from wellkept.types.limits import Limits
from wellkept.types.records import Source

PAGES = 12
PAGE_CHARACTERS = 12_000

_TRIES, _MOST_LISTED = 2 * PAGES, 1_000
_LISTED = re.compile(rb"<loc>([^<]{1,2000})</loc>")


def read_site(url: str, about: str, limits: Limits, check: Callable[[], object]) -> list[Material]:
    """Every page that was tried, the home page first. `check` runs before each, and may stop the run by raising."""
    with closing(Fetcher()) as fetcher:
        check()
        try:
            home, page = _home(fetcher, url, limits)
        except Error as error:
            return [_unread(url, error)]
        found, frontier = [_material(home, page, about)], Frontier(home)
        frontier.add(page.links)
        if len(page.links) < PAGES:
            frontier.add(_sitemap(fetcher, home))
        seen = {page_of(home), page.text}
        for _ in range(_TRIES):
            if sum(bool(each.text) for each in found) >= PAGES or (link := frontier.take()) is None:
                break
            check()
            try:
                reply = fetcher.get(link)
                page = pages.read(reply, limits)
            except Error as error:
                found.append(_unread(link, error))
                if isinstance(error, OutOfTime):
                    break
                continue
            frontier.add(page.links)
            if seen.isdisjoint(marks := {page_of(reply.url), page.text} - {""}):
                seen |= marks
                found.append(_material(reply.url, page, about))
        return found


def _home(fetcher: Fetcher, url: str, limits: Limits) -> tuple[str, pages.Page]:
    try:
        reply = fetcher.get(url, may_leave=True)
    except Unavailable as error:
        # Many a bare domain answers only under www.
        if urlsplit(url).netloc != site_of(url):
            raise
        try:
            reply = fetcher.get(url.replace("://", "://www.", 1), may_leave=True)
        except Unavailable:
            raise error from None
    return reply.url, pages.read(reply, limits)


def _sitemap(fetcher: Fetcher, home: str) -> dict[str, str]:
    """For a site whose menu is drawn by a script. Having none is no fault."""
    with suppress(Error):
        address = web_url(next(fetcher.rules(home).sitemaps, ""), home) or home
        own = site_of(address) == site_of(home) and address != home
        listed = _LISTED.findall(fetcher.get(address if own else urljoin(home, "/sitemap.xml")).body)[:_MOST_LISTED]
        return {url: "" for each in listed if (url := web_url(unescape(each.decode(errors="replace"))))}
    return {}


def _material(url: str, page: pages.Page, about: str) -> Material:
    url, text = mask_secrets(url)[0], most_telling(page.text, PAGE_CHARACTERS, about)
    notices = page.notices + [f"It is long, so {len(text):,} of its characters were read."] * (text != page.text)
    consulted = Consulted(page.title or url, url, page.problem, " ".join(notices) or None)
    return Material(consulted, Source("url", url), text)


def _unread(url: str, error: Error) -> Material:
    url = mask_secrets(url)[0]
    return Material(Consulted(url, url, str(error)), Source("url", url))
