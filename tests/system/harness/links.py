"""Editing links, making them in bulk, and visiting them in ways that `Api.visit` does not."""
from urllib.parse import quote, urlencode

from .accounts import json_of
from .api import unique
from .polling import eventually

WEBKIT = "AppleWebKit/605.1.15 (KHTML, like Gecko)"
IPHONE = f"Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) {WEBKIT} Mobile/15E148"


def new_url():
    return f"https://example.com/{unique()}"


def codes_of(links):
    return [link["short_code"] for link in links]


def rule(kind, value, destination, **fields):
    return {"match_kind": kind, "match_value": value, "destination_url": destination, **fields}


def effective(reason, status):
    """That member of a link without a fallback or a permanent redirect."""
    return {"effective_state": {"reason": reason, "status": status, "fallback_url": None,
                                "max_age_s": 0}}


def _query_for(link):
    return {"domain": link["domain"]} if link["domain"] else {}


def reread(api, link):
    """The reply for a link that is given as its JSON."""
    return api.link(link["short_code"], **_query_for(link))


def patch(api, link, fields, headers=None):
    return api.request("PATCH", api.link_path(link["short_code"]), json=fields, headers=headers,
                       query=_query_for(link))


def edit(api, link, **fields):
    """Requires the edit to succeed, and returns the link's new JSON."""
    return json_of(patch(api, link, fields))


def bulk(api, drafts, headers=None, query=None):
    return api.post("/api/v1/shorten/bulk", json={"links": drafts}, headers=headers, query=query)


def create_all(api, drafts, **query):
    """Makes links in one request, by default to URLs of their own, and returns their JSON."""
    drafts = [{"long_url": new_url()} | draft for draft in drafts]
    links = json_of(bulk(api, drafts, query=query))["results"]
    assert [link for link in links if "short_code" not in link] == []
    return links


def follow(api, link, headers=None, query="", method="GET", body=None):
    """A visit, with the query as it is given."""
    path = "/" + quote(link["short_code"]) + (f"?{query}" if query else "")
    return api.request(method, path, headers=headers, body=body, keyed=False)


def unlock(api, link, password, headers=None, query=""):
    """Sends the password form."""
    headers = {"Content-Type": "application/x-www-form-urlencoded"} | (headers or {})
    return follow(api, link, headers, query, "POST", urlencode({"password": password}))


def stats_with(api, link, humans):
    """Waits for that many human clicks, and requires that there are no more."""
    def arrived():
        stats = json_of(api.stats(link["short_code"], **_query_for(link)))
        return stats["human_clicks"] >= humans and stats

    stats = eventually(arrived, f"{humans} clicks to show")
    assert stats["human_clicks"] == humans, stats
    return stats
