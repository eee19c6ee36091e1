"""Which addresses count as a website, and which of its pages are likely to say most about the company."""

import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from wellkept.entries.writing.secrets import refuse_secrets
from wellkept.types.errors import Invalid

_LONGEST = 2_000
_DOMAIN = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{1,62}")
_WORTH = {
    10: r"about|company|who-we-are|our-story|mission|[uü]e?ber-uns|unternehmen|chi-siamo|azienda|a-propos|nosotros|"
    r"quienes|empresa|sobre|over-ons",
    8: r"products?|services?|solutions?|what-we-do|platform|features|pricing|prices|plans|produkte|leistungen|preise|"
    r"prodotti|servizi|produits|tarifs|productos|servicios",
    6: r"team|leadership|people|values|customers|clients|industries|history|how-it-works|faqs?",
    5: r"contact\w*|kontakt|contatti|locations|impressum|imprint|shipping|returns|security|partners|brand",
    2: r"careers|jobs|press|support|help|case-studies",
    -4: r"blog|news|events|20\d\d",
}
_RANKED = [(worth, re.compile(rf"\b(?:{words})\b")) for worth, words in _WORTH.items()]
_USELESS = re.compile(
    r"/(?:log-?(?:in|out)|sign-?(?:in|up|out)|register|account|cart|basket|checkout|search|tags?|author|feed|"
    r"wp-\w+|cdn-cgi|privacy[\w-]*|cookies?(?:-policy)?|terms[\w-]*|datenschutz)(?:[/.]|$)"
    r"|\.(?:pdf|jpe?g|png|gif|webp|svg|ico|css|js|json|xml|rss|zip|gz|dmg|exe|mp[34]|docx?|xlsx?|pptx?)$"
)
_PAGE_NUMBER = re.compile(r"(?:p|id|page|page_id)=[\w-]+")
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?")


def website_url(given: str) -> str:
    """A bare domain becomes its https address."""
    refuse_secrets(given, "website")
    given = given.strip()
    if (url := web_url(given if "://" in given else f"https://{given}")) is None:
        raise Invalid("The website must be a domain such as example.com, or its address, with no port or user name.")
    return url


def web_url(address: str, base: str = "") -> str | None:
    """In its usual form. None unless it is http or https, to a named host, on the standard port."""
    try:
        parts = urlsplit(urldefrag(urljoin(base, address.strip())).url)
        host, port = (parts.hostname or "").removesuffix("."), parts.port
        if not host.isascii():
            import idna

            host = idna.encode(host, uts46=True).decode()
    except ValueError:
        return None
    standard = {"http": 80, "https": 443}.get(parts.scheme)
    if not standard or port not in (None, standard) or "@" in parts.netloc or len(address) > _LONGEST:
        return None
    return parts._replace(netloc=host, path=parts.path or "/").geturl() if _DOMAIN.fullmatch(host) else None


def site_of(url: str) -> str:
    return urlsplit(url).netloc.removeprefix("www.")


def page_of(url: str) -> str:
    """The same for the addresses that sites treat as one page."""
    parts = urlsplit(url)
    return f"{site_of(url)}{re.sub(r'/index[.][a-z]+$', '', parts.path).rstrip('/')}?{parts.query}"


class Frontier:
    """The links that are still to be read, within one site."""

    def __init__(self, home: str) -> None:
        self._site, self._home = site_of(home), _steps(home)
        self._waiting: dict[str, float] = {}
        self._seen = {page_of(home)}
        self._sections: Counter[str] = Counter()

    def add(self, links: Mapping[str, str]) -> None:
        """Each address, with the words that link to it."""
        for url, words in links.items():
            parts = urlsplit(url)
            plain = not _USELESS.search(parts.path.lower()) and (not parts.query or _PAGE_NUMBER.fullmatch(parts.query))
            if site_of(url) == self._site and plain and page_of(url) not in self._seen:
                self._seen.add(page_of(url))
                self._waiting[url] = self._worth(url, words)

    def take(self) -> str | None:
        """Each page of a section makes the next one less attractive, or a catalogue would fill the dozen."""
        if not self._waiting:
            return None
        url = max(self._waiting, key=lambda url: self._waiting[url] - 3 * self._sections[self._section(url)])
        del self._waiting[url]
        self._sections[self._section(url)] += 1
        return url

    def _inner(self, url: str) -> list[str]:
        steps = _steps(url)
        return steps[1:] if steps[:1] == self._home[:1] else steps

    def _section(self, url: str) -> str:
        return "".join(self._inner(url)[:1])

    def _worth(self, url: str, words: str) -> float:
        steps = self._inner(url)
        named = "-".join([*steps, *words.lower().split()[:4]]).replace("_", "-")
        found = [worth for worth, pattern in _RANKED if pattern.search(named)] or [0]
        translation = bool(steps and _LANGUAGE.fullmatch(steps[0]))
        return (min(found) if min(found) < 0 else max(found)) - len(steps) - 8 * translation


def _steps(url: str) -> list[str]:
    return [step for step in unquote(urlsplit(url).path).lower().split("/") if step]
