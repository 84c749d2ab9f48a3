"""Browsers' sessions, sign-in links, and the other routes that the dashboard relies on."""
import re

import pytest

from harness import Api, Serve, assert_problem, at_once, eventually
from harness.accounts import json_of, make_key, make_tenant, revoke_key

CURRENT = "/api/v1/sessions/current"


def sign_in(api, **body):
    """The headers that a signed-in page sends."""
    reply = Api(api.port).post("/api/v1/sessions", json=body)
    cookie = reply.headers["Set-Cookie"].split(";")[0]
    return {"Cookie": f"other=1; {cookie}", "X-CSRF-Token": json_of(reply, 201)["csrf_token"]}


def test_a_session_has_its_keys_powers_and_needs_its_token_to_write(shared):
    tenant, browser = make_tenant(shared.api), shared.guest
    headers = sign_in(browser, key=make_key(tenant.api, ["links:read", "links:write"])["key"])
    link = json_of(browser.shorten("https://example.com/", headers, title="Mine"), 201)
    assert link["tenant_id"] == tenant.id
    assert_problem(browser.get("/api/v1/keys", headers=headers), 403, "missing_scope")
    assert_problem(browser.post("/api/v1/sessions/links", headers=headers), 401)
    path = browser.link_path(link["short_code"])
    foreign = sign_in(browser, key=tenant.api.key)["X-CSRF-Token"]
    for token in ({}, {"X-CSRF-Token": foreign}):
        bare = {"Cookie": headers["Cookie"]} | token
        assert browser.get(path, headers=bare).status == 200
        assert_problem(browser.request("PATCH", path, json={}, headers=bare), 403, "csrf_failed")
        assert_problem(browser.request("DELETE", CURRENT, headers=bare), 403, "csrf_failed")
    assert json_of(browser.get(CURRENT, headers=headers))["csrf_token"] == headers["X-CSRF-Token"]


def test_the_cookie_is_guarded_and_only_our_own_pages_get_one(shared):
    def attempt(key=shared.admin_key, **headers):
        return shared.guest.post("/api/v1/sessions", json={"key": key}, headers=headers)

    cookie = attempt().headers["Set-Cookie"]
    assert cookie.endswith("; HttpOnly; SameSite=Strict") and shared.admin_key not in cookie
    assert attempt(Host="sho.rt", Origin="https://sho.rt").headers["Set-Cookie"].endswith("Secure")
    assert_problem(attempt(Origin="https://other.example"), 403, "csrf_failed")
    assert_problem(attempt("wrong"), 401, "invalid_key")


def test_a_sign_in_link_works_once_and_is_no_cookie(shared):
    token = json_of(shared.api.post("/api/v1/sessions/links"), 201)["token"]
    name = sign_in(shared.api, key=shared.admin_key)["Cookie"].rpartition("=")[0]
    assert shared.guest.get("/api/v1/me", headers={"Cookie": f"{name}={token}"}).status == 401
    replies = at_once(8, lambda _: shared.guest.post("/api/v1/sessions", json={"token": token}))
    assert sorted(reply.status for reply in replies) == [201] + [401] * 7


def test_sessions_work_on_every_gateway_until_they_or_their_keys_end(sandbox):
    deployment = Serve(sandbox, shards=1, gateways=2).start()
    first, second = (Api(gateway.port) for gateway in deployment.gateways)
    [token] = eventually(
        lambda: re.findall(r"/-/app/#/sign-in\?token=(\S+)", deployment.home.stdout), "the link")
    key = make_key(deployment.api)
    printed, leaving = sign_in(second, token=token), sign_in(first, key=deployment.admin_key)
    issued = sign_in(first, key=key["key"])
    for headers, end in [
            (leaving, lambda: first.request("DELETE", CURRENT, headers=leaving)),
            (issued, lambda: revoke_key(deployment.api, key["key_id"])),
            (printed, lambda: deployment.admin_key_file.write_text("another" * 6))]:
        assert second.get("/api/v1/me", headers=headers).status == 200
        end()
        eventually(lambda: second.get("/api/v1/me", headers=headers).status == 401, "its end")
        reply = second.get(CURRENT, headers=headers)
        assert not reply.json["signed_in"] and "Max-Age=0" in reply.headers["Set-Cookie"]


@pytest.mark.parametrize("visitor, expected", [
    ({}, {2: 30, None: 70}), ({"os": "ios", "country": "de"}, {0: 100}),
    ({"os": "ios", "referrer_host": "news.example"}, {1: 100}),
])
def test_a_preview_of_rules_shows_where_a_visitor_would_go(api, visitor, expected):
    rules = [{"match_kind": "os", "match_value": "ios",
              "and": [{"match_kind": "country", "match_value": "DE"}]},
             {"match_kind": "referrer_host", "match_value": "news.example"},
             {"match_kind": "split", "match_value": "30"}]
    body = {"long_url": "https://example.com/None", "visitor": visitor,
            "rules": [rule | {"destination_url": f"https://example.com/{place}"}
                      for place, rule in enumerate(rules)]}
    outcomes = json_of(api.post("/api/v1/rules/preview", json=body))["outcomes"]
    assert {each["rule"]: each["percent"] for each in outcomes} == expected
    assert all(each["destination_url"].endswith(f"/{each['rule']}") for each in outcomes)
    assert_problem(api.post("/api/v1/rules/preview", json=body | {"visitor": {"os": "beos"}}), 400,
                   field="os")


def test_a_read_can_insist_on_the_session_that_its_token_is_of(shared):
    key = make_tenant(shared.api).api.key
    browser = Api(shared.api.port)
    earlier, current = (sign_in(browser, key=key) | {"X-Same-Session": "true"} for _ in range(2))
    assert browser.get("/api/v1/me", headers=current).status == 200
    replaced = earlier | {"Cookie": current["Cookie"]}
    assert_problem(browser.get("/api/v1/me", headers=replaced), 403, "csrf_failed")
