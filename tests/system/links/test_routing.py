"""Routing rules, and the address and country that a visitor is taken to have."""
import collections
import re
import time
from urllib.parse import urlencode

import pytest

from harness import Serve, Split, assert_problem, assert_redirect, cache_lookups, eventually, warm
from harness.links import IPHONE, WEBKIT, edit, follow, new_url, rule, stats_with
from harness.mmdb import build_mmdb
from harness.polling import before_a_moment
from harness.raw import exchange, head

DEFAULT = "https://example.com/default"
AGENTS = {
    "iphone": IPHONE,
    "ipad": f"Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) {WEBKIT} Mobile/15E148",
    "android": f"Mozilla/5.0 (Linux; Android 14; K) {WEBKIT} Chrome/126.0 Mobile Safari/537.36",
    "windows": f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {WEBKIT} Chrome/126.0 Safari/537.36",
    "mac": f"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {WEBKIT} Safari/605.1.15",
    "linux": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
}


def to(name, kind, value, *others, **fields):
    """A rule that leads to a page of that name. `others` are (kind, value) pairs."""
    conditions = [{"match_kind": kind, "match_value": value} for kind, value in others]
    return rule(kind, value, f"https://example.com/{name}", **{"and": conditions}, **fields)


def routed(api, *rules, **fields):
    return api.create(DEFAULT, rules=list(rules), **fields)


def by_value(api, kind, *values):
    return routed(api, *(to(value, kind, value) for value in values))


def page(api, link, headers=None, query=""):
    """The name of the page that a visitor is sent to."""
    reply = follow(api, link, headers, query)
    assert (reply.status, reply.headers["Cache-Control"]) == (link["redirect_status"], "no-store")
    return reply.location.removeprefix("https://example.com/")


def assert_pages(api, link, header, expected):
    assert {value: page(api, link, {header: value}) for value in expected} == expected


class TestKinds:
    def test_a_rule_matches_by_device(self, api):
        link = by_value(api, "device", "mobile", "tablet", "desktop")
        assert [page(api, link, {"User-Agent": agent}) for agent in AGENTS.values()] == [
            "mobile", "tablet", "mobile", "desktop", "desktop", "desktop"]
        assert page(api, link) == "default"

    def test_a_rule_matches_by_os(self, api):
        link = by_value(api, "os", "linux", "macos", "windows", "android", "ios")
        assert [page(api, link, {"User-Agent": agent}) for agent in AGENTS.values()] == [
            "ios", "ios", "android", "windows", "macos", "linux"]
        assert page(api, link, {"User-Agent": "curl/8"}) == "default"

    def test_only_the_most_preferred_language_counts(self, api):
        assert_pages(api, by_value(api, "language", "en", "de", "pt-BR"), "Accept-Language", {
            "de-AT,de;q=0.9,en;q=0.5": "de", "en;q=0.5, DE": "de", "fr,en;q=0.9": "default",
            "pt-br": "pt-BR", "pt": "default", "den": "default", "*": "default", "": "default"})

    def test_a_rule_matches_by_referrer_host(self, api):
        assert_pages(api, by_value(api, "referrer_host", "news.example"), "Referer", {
            "https://news.example/a": "news.example", "http://M.News.Example:81/": "news.example",
            "https://news.example/" + "x" * 3000: "news.example", "": "default",
            "https://fakenews.example/": "default", "https://a.example/news.example": "default"})

    @pytest.mark.parametrize("fields, typed", [
        ({"password": "open sesame"}, {"password": "open sesame"}),
        ({"confirm": True}, {}), ({"confirm": True, "redirect_status": 307}, {})])
    def test_the_referrer_survives_a_form(self, api, fields, typed):
        news = to("news", "referrer_host", "news.example")
        link = api.create(DEFAULT, rules=[news], **fields)
        browser = {"User-Agent": IPHONE}
        form = follow(api, link, browser | {"Referer": "https://news.example/a?secret"}).text
        assert "secret" not in form
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', form))
        sent = follow(api, link, browser, "", "POST", urlencode(hidden | typed))
        assert (sent.status, sent.location) == (303, news["destination_url"])
        assert stats_with(api, link, 1)["referrers"] == {"news.example": 1}

    def test_a_rule_matches_by_query(self, api):
        link = routed(api, to("mail", "query", "src=news letter"), to("any", "query", "src"))
        expected = {"a=1&src=news+letter": "mail", "src=news%20letter": "mail", "src=web": "any",
                    "src": "any", "source=x": "default", "a=src": "default", "": "default"}
        assert {query: page(api, link, query=query) for query in expected} == expected

    def test_time_is_read_at_each_visit(self, api):
        def visited_link(switch):
            link = routed(api, to("past", "time", "2020-01-01/2020-12-31"),
                          to("future", "time", "2131-01-01/"), to("before", "time", f"/{switch}"),
                          to("after", "time", f"{switch}/2131-01-01"))
            assert page(api, link) == "before"
            return link

        switch, link = before_a_moment(visited_link)
        eventually(lambda: page(api, link) == "after", "the switch")
        assert time.time() >= switch

    def test_splits_are_shares_of_all_who_reach_the_first(self, api):
        link = routed(api, to("ios", "os", "ios", priority=1), to("a", "split", "50", priority=2),
                      to("never", "split", 0, priority=3), to("b", "split", 40, priority=4))
        with api.kept_alive() as visitor:
            seen = collections.Counter(page(visitor, link) for _ in range(1000))
            assert {page(visitor, link, {"User-Agent": IPHONE}) for _ in range(20)} == {"ios"}
        # Each margin is six standard deviations.
        assert seen == {"a": pytest.approx(500, abs=95), "b": pytest.approx(400, abs=93),
                        "default": pytest.approx(100, abs=57)}


def test_every_condition_of_a_rule_must_hold(api):
    link = routed(api, to("all", "os", "ios", ("language", "de"), ("query", "a")))
    headers = {"User-Agent": IPHONE, "Accept-Language": "de"}
    assert page(api, link, headers, "a") == "all"
    assert page(api, link, headers, "b") == "default"
    for name in headers:
        assert page(api, link, headers | {name: "fr"}, "a") == "default"


def test_the_lowest_priority_wins_and_then_the_first(api):
    link = routed(api, to("ten", "query", "a", priority=10), to("two", "query", "b", priority=2),
                  to("tie", "query", "c", priority=2), to("minus", "query", "d", priority=-1))
    assert [page(api, link, query=query) for query in ("a&b&c&d", "c&b&a", "a&c", "a")] == [
        "minus", "two", "tie", "ten"]


@pytest.mark.parametrize("status", [301, 308])
def test_a_link_with_rules_is_never_cacheable(api, status):
    link = routed(api, to("app", "query", "a"), redirect_status=status, forward_query=True)
    assert (page(api, link, query="a"), page(api, link, query="b")) == ("app?a", "default?b")
    assert "max-age" in follow(api, edit(api, link, rules=None)).headers["Cache-Control"]


def test_a_link_may_have_the_most_rules_and_conditions(api):
    others = [("query", f"and{number}") for number in range(7)]
    link = routed(api, *(to(number, "query", f"k{number}", *others) for number in range(32)))
    assert page(api, link, query="&".join(["k31", *(key for _, key in others)])) == "31"


def test_a_bad_rule_is_refused_with_its_cause(api):
    good = to("x", "os", "ios")
    for rules, cause in [
        ([good] * 33, "32"), (good, "array"), (["os"], "object"),
        ([good, to("x", "planet", "mars")], "rules[1]"), ([to("x", "os", "beos")], "android"),
        ([to("x", "country", "Germany")], "two-letter"), ([to("x", "device", None)], "mobile"),
        ([to("x", "time", "2031-02-01/2031-01-01")], "earlier"), ([to("x", "split", 101)], "100"),
        ([to("x", "split", 60), to("y", "split", 60)], "120"), ([good | {"prio": 1}], "prio"),
        ([good | {"priority": "1"}], "priority"), ([good | {"destination_url": None}], "required"),
        ([to("x", "os", "ios", *[("query", "a")] * 8)], "at most 7"),
        ([good | {"and": [good]}], "unknown field"),
    ]:
        problem = assert_problem(api.shorten(new_url(), rules=rules), 400, field="rules")
        assert cause in problem["detail"]


def test_rules_are_evaluated_from_the_cache(sandbox):
    deployment = Split(sandbox, shards=1).start()
    api = deployment.api
    link = by_value(api, "language", "de", "fr")
    warm(api, api.create())  # so the gateway has heard of both
    warm(api, link)
    misses = cache_lookups(api, "miss")
    deployment.shards[0].kill()
    assert_pages(api, link, "Accept-Language", {"de": "de", "fr": "fr", "es": "default"})
    assert cache_lookups(api, "miss") == misses


def address_of(api, *header_lines):
    """The address that the gateway takes a request with these headers to come from."""
    body = b'{"long_url": "https://example.com/"}'
    request = head("POST", "/api/v1/shorten", f"Authorization: Bearer {api.key}",
                   f"Content-Length: {len(body)}", *header_lines)
    return exchange(api.port, request + body).json["created_by_ip"]


def test_the_client_is_the_last_hop_that_is_not_trusted(deploy):
    deployment = deploy(trusted_proxy=["127.0.0.1", "192.0.2.0/24"])
    for lines, client in [
        (["198.51.100.9, 203.0.113.7, 192.0.2.5"], "203.0.113.7"),
        (["198.51.100.9", "203.0.113.7", "192.0.2.5"], "203.0.113.7"),
        (["nonsense, 2001:DB8::1"], "2001:db8::1"), (["203.0.113.7:4711"], "203.0.113.7"),
        (["203.0.113.7, nonsense"], "127.0.0.1"), ([], "127.0.0.1"),
    ]:
        assert address_of(deployment.api, *(f"X-Forwarded-For: {each}" for each in lines)) == client
    assert "--trusted-proxy" not in deployment.gateway.log


@pytest.mark.parametrize("header", ["X-Forwarded-For: 203.0.113.7", "X-Real-IP: 203.0.113.7",
                                    "Forwarded: for=203.0.113.7"])
def test_an_untrusted_peers_headers_are_ignored_with_one_warning(sandbox, header):
    deployment = Serve(sandbox, trusted_proxy="192.0.2.0/24", country_header="X-Country").start()
    api = deployment.api
    assert page(api, by_value(api, "country", "DE"), {"X-Country": "DE"}) == "default"
    assert "--trusted-proxy" not in deployment.gateway.log
    assert {address_of(api, header) for _ in range(5)} == {"127.0.0.1"}
    [warning] = [line for line in deployment.gateway.log.splitlines() if "--trusted-proxy" in line]
    assert "warning" in warning and "203.0.113.7" not in warning


LAYOUTS = {"nested": lambda code: {"country": {"iso_code": code}},
           "flat": lambda code: {"country_code": code}}


def write_database(directory, layout):
    countries = {"203.0.113.0/24": "DE", "2001:db8::/32": "JP"}
    path = directory / "countries.mmdb"
    path.write_bytes(build_mmdb({cidr: LAYOUTS[layout](code) for cidr, code in countries.items()}))
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_country_from_a_database_routes_and_is_counted(deploy, tmp_path, layout):
    api = deploy(geoip=write_database(tmp_path, layout), trusted_proxy="127.0.0.1").api
    link = by_value(api, "country", "DE", "JP")
    for address, country in {"203.0.113.7": "DE", "::ffff:203.0.113.8": "DE", "2001:db8::1": "JP",
                             "198.51.100.9": "default"}.items():
        assert page(api, link, {"X-Forwarded-For": address, "User-Agent": IPHONE}) == country
    stats = stats_with(api, link, 4)
    assert stats["countries"] == {"DE": 2, "JP": 1, "(unknown)": 1}
    assert "DE" in [day["top_country"] for day in stats["days"]]


def test_a_trusted_header_comes_before_the_database(deploy, tmp_path):
    api = deploy(geoip=write_database(tmp_path, "flat"), trusted_proxy="127.0.0.1",
                 country_header="CF-IPCountry").api
    link = by_value(api, "country", "DE", "FR")
    visitor = {"X-Forwarded-For": "203.0.113.7", "User-Agent": IPHONE}
    for sent, country in {"FR": "FR", "fr": "FR", "XX": "DE", "<b>": "DE", "": "DE"}.items():
        assert_redirect(follow(api, link, visitor | {"cf-ipcountry": sent}),
                        f"https://example.com/{country}")
    assert stats_with(api, link, 5)["countries"] == {"DE": 3, "FR": 2}


def test_a_database_that_cannot_be_read_stops_the_start(sandbox, tmp_path):
    (tmp_path / "text.mmdb").write_text("not a database")
    for name in ("text.mmdb", "missing.mmdb"):
        assert name in sandbox.process("serve", geoip=tmp_path / name).refusal(2)
