import gzip
import time

import pytest

import wellkept
from tests.research.steps import BUILDS, FOUNDED, learn, problems, quotes
from tests.support.websites import PUBLIC, Answer, page, redirect

ABOUT = "https://orvane.example/about"


@pytest.fixture
def store(keyword_store):
    return keyword_store


@pytest.mark.parametrize(
    "given", ["localhost", "10.0.0.7", "[::1]", "2130706433", "file:///x", "ftp://a.example", "a.example:8080", "a b.c"]
)
def test_only_a_domain_is_taken_for_a_website(store, given):
    with pytest.raises(wellkept.Invalid, match="domain"):
        store.owner().website.learn(given, autonomy="full")


def test_an_international_domain_is_looked_up_in_its_ascii_form(store, site):
    site.dns["xn--bcher-kva.example"] = [PUBLIC]
    assert learn(store, "bücher.example").run.state == "done"


@pytest.mark.parametrize("answers", [["10.0.0.7"], [PUBLIC, "192.168.0.9"], ["::ffff:10.0.0.7"], ["64:ff9b::a00:7"]])
def test_a_name_with_a_private_address_is_refused_before_connecting(store, site, answers):
    site.dns["orvane.example"] = answers
    assert "not a public address" in learn(store).run.problem and site.connected == []


@pytest.mark.parametrize("target", ["https://inside.example/", "http://10.0.0.7/", "file:///x", "//orvane.example:81/"])
@pytest.mark.parametrize("path", ["/", "/robots.txt"])
def test_a_redirect_to_a_private_place_is_refused_before_connecting(store, site, path, target):
    site.dns["inside.example"] = ["10.0.0.7"]
    site.pages[path] = redirect(target)
    assert "not contacted" in learn(store).run.problem and set(site.connected) == {PUBLIC}


def test_a_name_that_turns_private_is_checked_again(store, site):
    site.dns["orvane.example"] = lambda: ["10.0.0.7"] if "/" in site.requested else [PUBLIC]
    assert "not a public address" in problems(learn(store))[ABOUT] and set(site.connected) == {PUBLIC}


def test_only_the_home_page_may_move_to_another_site(store, site):
    site.dns |= {"old.example": [PUBLIC], "other.example": [PUBLIC]}
    site.pages |= {"old.example/": redirect("https://orvane.example/"), "/about": redirect("https://other.example/x")}
    report = learn(store, "old.example")
    assert quotes(report) == {BUILDS} and "another site" in problems(report)[ABOUT] and "/x" not in site.requested


def test_a_domain_that_answers_only_under_www_is_found(store, site):
    site.dns = {"www.orvane.example": [PUBLIC]}
    assert learn(store).sources[0].url == "https://www.orvane.example/"


def test_a_redirect_loop_ends(store, site):
    site.pages["/about"] = redirect("/about")
    assert "more than 5 times" in problems(learn(store))[ABOUT]


def test_robots_rules_hold_for_links_and_redirects_and_the_longest_match_wins(store, site):
    site.pages["/robots.txt"] = "\ufeffUser-agent: WELLKEPT\r\nDisallow: /about\r\nAllow: /about/team$\r\n"
    site.pages["/robots.txt"] += "User-agent: *\r\nDisallow: /\r\n"
    site.pages["/"] = page(BUILDS, links=["/about", "/about/team", "/company"])
    site.pages |= {"/about/team": page(FOUNDED), "/company": redirect("/about")}
    report = learn(store)
    assert quotes(report) == {BUILDS, FOUNDED} and "robots.txt" in problems(report)[ABOUT]
    assert "/about" not in site.requested and site.requested.count("/robots.txt") == 1


@pytest.mark.parametrize(("status", "state"), [(403, "done"), (429, "failed"), (503, "failed")])
def test_a_missing_robots_file_allows_all_and_a_failing_one_nothing(store, site, status, state):
    site.pages["/robots.txt"] = Answer("User-agent: *\nDisallow: /", status)
    assert learn(store).run.state == state and ("/" in site.requested) == (state == "done")


def test_a_crawl_delay_longer_than_the_run_leaves_the_other_pages_unread(store, site):
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 3600"
    assert "3600 s between pages" in problems(learn(store))[ABOUT] and "/about" not in site.requested


def test_the_twelve_most_informative_pages_are_read(store, site):
    many = [f"/{section}/item-{n}" for section in ("blog", "products") for n in range(40)]
    useless = [
        "/login",
        "/logo.png",
        "/products?sort=price",
        "/de/about",
        "https://other.example/about",
        "mailto:a@b.c",
    ]
    wanted = ["/about", "/pricing", "/team", "/contact"]
    site.pages = {path: page(f"Words about {path}.") for path in many + wanted}
    site.pages["/"] = page(BUILDS, links=[*many, *useless, *wanted, "/about#top", "/about/"])
    read = [source.url.removeprefix("https://orvane.example") for source in learn(store).sources if not source.problem]
    assert len(read) == 12 and set(wanted) < set(read[:8]) and site.requested.count("/about") == 1
    assert not {"/login", "/logo.png", "/products?sort=price", "/about/"} & set(site.requested)


def test_the_sitemap_stands_in_for_a_menu(store, site):
    site.pages |= {"/": page(BUILDS), "/sitemap.xml": f"<urlset><url><loc>{ABOUT}</loc></url></urlset>"}
    assert FOUNDED in quotes(learn(store))


def test_a_page_is_read_alike_compressed_or_in_another_encoding(store, site):
    said = "We were founded in 1998 in Liège by René Lefèvre."
    body = gzip.compress(('<meta charset="windows-1252">' + page(said)).encode("cp1252"))
    site.pages["/about"] = Answer(body, headers={"Content-Encoding": "gzip"})
    assert said in quotes(learn(store))


def _endless(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n")
    while True:
        handler.wfile.write(b"<p>more</p>" * 10_000)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (_endless, "larger than the limit"),
        (Answer(gzip.compress(b" " * 20_000_000), headers={"Content-Encoding": "gzip"}), "larger than the limit"),
        (Answer("x", headers={"Content-Encoding": "gzip, gzip"}), "compressed"),
        (Answer("not gzip", headers={"Content-Encoding": "gzip"}), "could not be fetched"),
        (Answer("%PDF-", headers={"Content-Type": "application/pdf"}), "not a web page"),
        (Answer(page(FOUNDED), 500), "answered 500"),
        ('<div id="root"></div><script src="/app.js"></script>', "needs JavaScript"),
        ('<nav><a href="/">Home</a></nav><div id="root">Loading...</div><script></script>', "needs JavaScript"),
        ("<p>You need to enable JavaScript to run this app.</p>", "needs JavaScript"),
        (page("Checking your browser before accessing orvane.example."), "browser check"),
        (Answer(page("Wait.", title="Just a moment..."), 403), "browser check"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_page_that_cannot_be_read_is_reported_and_the_rest_is_learned(store, site, answer, problem):
    site.pages["/about"] = answer
    report = learn(store)
    assert problem in problems(report)[ABOUT] and quotes(report) == {BUILDS}


def test_a_site_that_is_only_a_script_fails_with_that_reason(store, site):
    site.pages["/"] = '<noscript>Please enable JavaScript.</noscript><div id="app"></div><script></script>'
    run = learn(store).run
    assert run.state == "failed" and "needs JavaScript" in run.problem


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n<p>"])
def test_a_server_that_drips_is_cut_off(store, site, monkeypatch, start):
    def drip(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"a")
            time.sleep(0.05)

    def home(_):
        monkeypatch.setattr("wellkept.learning.website.fetching.PAGE_SECONDS", 0.5)
        return page(BUILDS, links=["/about"])

    site.pages |= {"/": home, "/about": drip}
    assert "took longer" in problems(learn(store))[ABOUT]


def test_the_links_of_a_home_page_with_no_text_are_still_followed(store, site):
    site.pages["/"] = page(links=["/about"], extra="<script></script>")
    report = learn(store)
    assert FOUNDED in quotes(report) and "needs JavaScript" in report.sources[0].problem
