"""The checker, against sites that these tests serve on loopback addresses."""
import contextlib
import http.server
import threading

import pytest

from harness import Serve, assert_problem, assert_redirect, eventually
from harness.accounts import json_of
from harness.cli import Cli

QUICK = {"check_retry_s": 1, "check_failures": 2, "check_host_pause_ms": 0,
         "check_timeout_ms": 1500}
HTML = {"Content-Type": "text/html"}


class Site(http.server.ThreadingHTTPServer):
    """`pages` maps a path to a status, headers and body, or to a function of the handler."""

    def __init__(self, address):
        self.pages, self.requests, self.closing = {}, [], threading.Event()
        super().__init__((address, 0), Handler)
        self.url = f"http://{address}:{self.server_port}"

    def handle_error(self, *_):
        """The checker hangs up on what is too long or too slow."""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["User-Agent"]))
        page = self.server.pages.get(self.path, (404, {}, b""))
        page(self) if callable(page) else self.answer(*page)

    def answer(self, status, headers, body):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def open_site():
    with contextlib.ExitStack() as stack:
        def start(address):
            site = stack.enter_context(Site(address))
            threading.Thread(target=site.serve_forever, args=[0.05]).start()
            stack.callback(site.shutdown)
            stack.callback(site.closing.set)
            return site
        yield start


def link_once(api, link, is_wanted=bool):
    def read():
        found = json_of(api.link(link["short_code"]))
        return found["health"] and is_wanted(found["health"]) and found
    return eventually(read, f"a check of {link['long_url']}")


def broken_codes(api):
    return [link["short_code"]
            for link in json_of(api.get("/api/v1/links", query={"broken": "true"}))["links"]]


def test_titles_are_filled_and_dead_destinations_marked_until_they_heal(sandbox, open_site):
    site = open_site("127.0.0.1")
    site.pages = {"/moved": (301, {"Location": "/page"}, b""),
                  "/page": (200, HTML, b"<title>A &lt;b&gt; page</title>")}
    api = Serve(sandbox, checker="on", check_allow="127.0.0.1", **QUICK).start().api
    untitled, titled = api.create(site.url + "/moved"), api.create(site.url + "/page", title="Mine")
    dead, edited = api.create(site.url + "/dead"), api.create(site.url + "/gone")
    secret = api.create(site.url + "/secret", password="open sesame")
    assert untitled["health"] is None
    assert link_once(api, untitled)["title"] == "A <b> page"
    assert link_once(api, titled)["title"] == "Mine"

    health = link_once(api, dead, lambda health: health["broken"])["health"]
    assert health["failures"] >= 2 and health["finding"] == "HTTP 404"
    as_read = link_once(api, edited, lambda health: health["broken"])
    assert set(broken_codes(api)) == {dead["short_code"], edited["short_code"]}
    assert_redirect(api.visit(dead["short_code"]), dead["long_url"])
    assert api.metrics().total("destinations_broken_total") == 2

    api.request("PATCH", api.link_path(edited["short_code"]),
                json=as_read | {"long_url": site.url + "/page"})
    assert broken_codes(api) == [dead["short_code"]]
    rows = Cli.with_key(sandbox.directory, api).table("links", "--broken")
    assert [row["SHORT URL"] for row in rows] == [dead["short_url"]]
    site.pages["/dead"] = (200, {}, b"")
    link_once(api, dead, lambda health: not health["failures"])
    assert broken_codes(api) == []
    assert json_of(api.link(secret["short_code"]))["health"] is None
    assert "/secret" not in dict(site.requests)
    assert [path for path, _ in site.requests].count("/robots.txt") == 1
    assert all(agent.startswith("ShortwireBot/") for _, agent in site.requests)
    assert_problem(api.get("/api/v1/links", query={"broken": "yes"}), 400, field="broken")


def test_a_checker_that_reaches_no_site_marks_none_as_broken(sandbox, open_site):
    sites = [open_site("127.0.0.1"), open_site("127.0.0.2")]
    api = Serve(sandbox, checker="on", check_allow="127.0.0.0/30", check_interval_s=1,
                **QUICK).start().api
    for site in sites:
        site.pages = {"/": (200, {}, b"")}
    links = [link_once(api, api.create(site.url + "/")) for site in sites]
    # A pass over the links notes those that were alive.
    link_once(api, links[1], lambda health: health != links[1]["health"])

    hanging_up = dict.fromkeys(["/", "/robots.txt"], lambda _: None)
    for site in sites:
        site.pages = hanging_up
    for link in links:
        link_once(api, link, lambda health: "no other site answers" in health["finding"])
    assert broken_codes(api) == []

    sites[0].pages = {"/": (200, {}, b"")}
    link_once(api, links[1], lambda health: health["broken"])
    assert broken_codes(api) == [links[1]["short_code"]]


def test_a_lone_checker_keeps_to_its_limits_and_nothing_needs_it(sandbox, open_site):
    site, busy, private = (open_site(f"127.0.0.{number}") for number in (1, 2, 3))

    def endless(handler):
        handler.answer(200, HTML, b"<title>Endless</title>")
        while not site.closing.is_set():
            handler.wfile.write(b"<p>" * 10000)

    site.pages = {"/robots.txt": (200, {}, b"User-agent: *\nDisallow: /private"),
                  "/inwards": (302, {"Location": private.url + "/"}, b""),
                  "/file": (302, {"Location": "ftp://127.0.0.3/"}, b""),
                  "/loop": (302, {"Location": "/loop"}, b""), "/members": (403, {}, b""),
                  "/endless": endless, "/silent": lambda _: site.closing.wait()}
    busy.pages = {path: (429, {"Retry-After": "3600"}, b"") for path in ("/a", "/b")}
    expected = {site.url + "/private/x": "robots.txt", site.url + "/inwards": "private network",
                private.url + "/": "private network", site.url + "/loop": "Too many redirects",
                site.url + "/file": "not a web address", site.url + "/members": "HTTP 403",
                site.url + "/endless": "HTTP 200", site.url + "/silent": "Timeout"}
    deployment = Serve(sandbox, exposed=True).start()
    api = deployment.api
    links = [api.create(url) for url in expected]
    api.create(busy.url + "/a"), api.create(busy.url + "/b")
    checker = deployment.add("checker", check_allow=["127.0.0.1", "127.0.0.2"],
                             **QUICK | {"check_retry_s": 3600}).start()
    for link in links:
        found = link_once(api, link)
        assert expected[link["long_url"]] in found["health"]["finding"]
        assert found["health"]["failures"] == link["long_url"].endswith("/silent")
        assert found["title"] == ("Endless" if link["long_url"].endswith("/endless") else None)
    assert private.requests == []
    assert "/private/x" not in dict(site.requests)
    assert len(busy.requests) == 2  # robots.txt, and the one that was turned away

    checker.kill()
    link = api.create(site.url + "/later")
    assert_redirect(api.visit(link["short_code"]), link["long_url"])
