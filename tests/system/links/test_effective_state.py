"""What the API says that visitors get, from a saved link or a draft, is what they do get."""
import json
import time

import pytest

from harness import Serve, assert_problem, eventually, unique
from harness.abuse import revoke, write_list
from harness.accounts import json_of, make_tenant, unique_domain
from harness.limited import BROWSER, clicks_left, press
from harness.links import edit, follow, new_url, patch, reread, rule, unlock
from harness.transfer import counts, exported_links, import_file

OVER, LOST = "https://example.com/over", "https://example.com/lost"
LATER = "2099-01-01T00:00:00Z"


@pytest.fixture
def tenant(api):
    return make_tenant(api)


def visit(api, link, headers=BROWSER, query=""):
    return follow(api, link, headers | {"Host": link["domain"] or "sho.rt"}, query)


def ask(api, link=None, visitor=None, **fields):
    name = {"code": link["short_code"], "domain": link["domain"]} if link else {}
    return api.post("/api/v1/rules/preview", json=name | fields | {"visitor": visitor or {}})


def trial(api, link=None, visitor=None, **fields):
    return json_of(ask(api, link, visitor, **fields))


def landings(reply):
    return {each["destination_url"]: each["percent"] for each in reply["destinations"]}


def assert_state(api, link, reason, status, fallback=None):
    """In the link, the list and a trial, and for a real visitor."""
    def shown():
        state = json_of(reread(api, link))["effective_state"]
        return state["reason"] == reason and state

    state = eventually(shown, reason)
    assert (state["status"], state["fallback_url"]) == (status, fallback)
    listed = json_of(api.get("/api/v1/links", query={"q": link["short_code"]}))["links"]
    assert [each["effective_state"] for each in listed] == [state]
    tried = trial(api, link)
    assert tried["effective_state"] == state
    assert bool(tried["destinations"]) == (reason in ("redirects", "password", "confirm"))
    reply = visit(api, link)
    location = link["long_url"] if reason == "redirects" else fallback
    assert (reply.status, reply.location) == (status, location)


def test_a_links_own_settings(tenant):
    api = tenant.api
    expired = api.create(expiry=int(time.time()) + 3600)
    link = api.create(redirect_status=307)
    assert_state(api, link, "redirects", 307)
    assert_state(api, edit(api, link, confirm=True), "confirm", 200)
    assert_state(api, edit(api, link, password="secret"), "password", 200)
    assert_state(api, edit(api, link, state="disabled"), "disabled", 410)
    assert_state(api, edit(api, link, not_before=LATER), "not_yet_active", 404)

    limited = api.create(max_clicks=1)
    assert trial(api, limited)["clicks_left"] == clicks_left(api, limited) == 1
    assert press(api, limited).status == 303
    assert_state(api, limited, "clicks_spent", 410)
    assert_state(api, edit(api, limited, expired_url=OVER), "clicks_spent", 302, OVER)
    raised = trial(api, limited, max_clicks=3)
    assert (raised["effective_state"]["reason"], raised["clicks_left"]) == ("redirects", 2)

    assert trial(api, expired, {"time": LATER})["effective_state"]["reason"] == "expired"
    code = unique()
    import_file(api, f"short_code,long_url,expiry,state\n{code},{OVER},2020-01-01,disabled\n")
    enabled = edit(api, json_of(api.link(code)), state="active")
    assert enabled["effective_state"]["reason"] == "expired"
    assert_state(api, enabled, "expired", 410)


def test_a_domain_that_is_removed_added_again_or_lost(api, tenant):
    name = tenant.add_domain(not_found_url=LOST)
    link = tenant.api.create(domain=name)
    assert_state(tenant.api, tenant.api.create(domain=name, not_before=LATER), "not_yet_active",
                 302, LOST)
    assert tenant.api.request("DELETE", f"/api/v1/domains/{name}").status == 204
    assert_state(tenant.api, link, "domain_removed", 410)
    json_of(tenant.api.post("/api/v1/domains", json={"domain": name}), 201)
    assert_state(tenant.api, link, "domain_unverified", 410)
    assert tenant.api.request("DELETE", f"/api/v1/domains/{name}").status == 204
    make_tenant(api).add_domain(name)
    assert_state(tenant.api, link, "domain_lost", 410)
    assert json_of(reread(tenant.api, link))["state"] == "active"


def test_what_the_operator_does(api, tenant):
    host = unique_domain()
    link, legal, hosted = (tenant.api.create(url) for url in (None, None, f"https://{host}/"))
    revoke(api, legal, "legal")
    assert_state(tenant.api, legal, "revoked", 451)
    revoke(api, host=host)
    assert_state(tenant.api, hosted, "host_revoked", 410)
    # Saving this would be refused.
    assert trial(tenant.api, hosted, long_url=new_url())["destinations"] == []
    tenant.edit(redirect_quota=0)
    assert_state(tenant.api, link, "over_quota", 429)
    tenant.edit(suspended=True)
    assert json_of(reread(tenant.api, link))["effective_state"]["reason"] == "tenant_suspended"
    assert trial(api, link)["effective_state"]["status"] == visit(api, link).status == 410


@pytest.mark.parametrize("fields, seconds", [
    ({}, 3600), ({"redirect_status": 302}, 0), ({"max_clicks": 5}, 0), ({"password": "secret"}, 0),
    ({"rules": [rule("os", "linux", OVER)]}, 0)])
def test_the_time_that_browsers_keep_a_redirect_is_the_one_they_are_sent(api, fields, seconds):
    link = api.create(**{"redirect_status": 301} | fields)
    assert visit(api, link).headers["Cache-Control"] == (
        f"public, max-age={seconds}" if seconds else "no-store")
    assert link["effective_state"]["max_age_s"] == seconds
    assert edit(api, link, state="disabled")["effective_state"]["max_age_s"] == seconds


def test_it_is_no_part_of_the_link(tenant):
    api, name = tenant.api, tenant.add_domain()
    read = reread(api, api.create(domain=name))
    link = read.json
    assert "effective_state" not in exported_links(api)[link["short_code"]]
    assert counts(import_file(api, json.dumps([link]))) == (0, 1, 0)
    assert api.request("DELETE", f"/api/v1/domains/{name}").status == 204
    saved = json_of(patch(api, link, link | {"title": "New"}, {"If-Match": read.headers["ETag"]}))
    assert (saved["title"], saved["effective_state"]["reason"]) == ("New", "domain_removed")
    writer = tenant.api_with("links:write")
    assert "effective_state" not in json_of(patch(writer, link, link))
    assert_problem(ask(writer, link), 403, "missing_scope")
    assert_problem(ask(make_tenant(tenant.operator).api, link), 404)


def test_a_draft_is_tried_as_it_would_be_visited(tenant):
    api = tenant.api
    draft = {"long_url": "https://example.com/?a=1", "forward_query": True, "password": "secret",
             "rules": [rule("country", "DE", LOST), rule("referrer_host", "news.example", OVER)]}
    tried = trial(api, None, {"country": "DE", "referrer_host": "news.example", "query": "b=2"},
                  **draft)
    assert (tried["effective_state"]["reason"], tried["knows_countries"]) == ("password", False)
    link = api.create(**draft)
    opened = unlock(api, link, "secret", {"Referer": "https://news.example/"}, "b=2")
    assert landings(tried) == {opened.location: 100} == {f"{OVER}?b=2": 100}
    assert trial(api, link, password=None)["effective_state"]["reason"] == "redirects"
    assert json_of(reread(api, link)) == link

    for fields, visitor, reason in [
            ({"expiry": "2020-01-01"}, {}, "expired"),
            ({"not_before": LATER}, {}, "not_yet_active"),
            ({"not_before": LATER}, {"time": LATER}, "redirects"),
            ({"max_clicks": 1}, {}, "redirects"), ({"max_clicks": 1}, {"is_bot": True}, "confirm")]:
        assert trial(api, None, visitor, long_url=LOST,
                     **fields)["effective_state"]["reason"] == reason
    assert landings(trial(api, long_url=LOST, rules=[rule("split", "30", OVER)])) == {
        OVER: 30, LOST: 70}


def test_a_trial_goes_by_the_servers_settings(sandbox):
    api = Serve(sandbox, shards=1, trusted_proxy="127.0.0.1", country_header="X-Country",
                redirect_max_age_s=90).start().api
    tried = trial(api, None, {"country": "DE"}, long_url=LOST, rules=[rule("country", "DE", OVER)])
    assert (landings(tried), tried["knows_countries"]) == ({OVER: 100}, True)
    assert trial(api, long_url=LOST, redirect_status=308)["effective_state"]["max_age_s"] == 90
    assert json_of(api.get("/api/v1/me"))["redirect_max_age_s"] == 90


def test_a_trial_tells_no_more_of_the_block_lists_than_saving_would(sandbox):
    api = Serve(sandbox, shards=1, limit_key_creates=1,
                deny_list=write_list(sandbox.directory / "deny.txt", "evil.example")).start().api
    json_of(api.post("/api/v1/revocations", json={"host": "gone.example", "reason": "spam"}), 201)
    tenant = make_tenant(api)
    reader, urls = tenant.api_with("links:read"), ["https://evil.example/", "https://gone.example/"]
    for url in urls:
        writer = tenant.api_with("links:write")
        blocked = trial(writer, long_url=url)
        assert (blocked["is_blocked"], blocked["destinations"]) == (True, [])
        for untold in trial(writer, long_url=url), trial(reader, long_url=url):
            assert (untold["is_blocked"], untold["effective_state"]["reason"], landings(untold)) \
                == (None, "redirects", {url: 100})
        writer.create()
    blocks = json_of(tenant.api.get("/api/v1/audit", query={"action": "abuse.block"}))["entries"]
    assert [each["after"]["url"] for each in reversed(blocks)] == urls
