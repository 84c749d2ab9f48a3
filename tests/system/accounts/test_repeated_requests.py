"""An Idempotency-Key on the POSTs that make tenants, keys, domains and revocations."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import assert_problem, unique
from harness.abuse import lift, status_of
from harness.accounts import json_of, list_all, make_tenant, revoke_key, unique_domain

BODIES = {
    "tenants": lambda: {"name": unique()},
    "keys": lambda: {"name": unique()},
    "domains": lambda: {"domain": unique_domain()},
    "revocations": lambda: {"host": unique_domain(), "reason": "malware"},
}


def post(api, plural, body, key, **headers):
    return api.post(f"/api/v1/{plural}", json=body, headers={"Idempotency-Key": key} | headers)


@pytest.mark.parametrize("plural", BODIES)
def test_simultaneous_repeats_make_one(api, plural):
    body, key = BODIES[plural](), unique()
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda _: json_of(post(api, plural, body, key), 201), range(4)))
    assert all(each == made[0] for each in made)
    assert len([each for each in list_all(api, plural, limit=1000)
                if each.items() >= body.items()]) == 1
    assert_problem(post(api, plural, BODIES[plural](), key), 422, "idempotency_key_reused")
    assert_problem(post(api, plural, body, "k" * 256), 400, field="Idempotency-Key")


def test_a_repeat_brings_back_nothing_that_was_taken_away(api):
    link, key = api.create(), unique()
    bodies = {"keys": {"name": "Once"}, "domains": {"domain": unique_domain()},
              "revocations": {"code": link["short_code"], "reason": "spam"}}
    made = {plural: json_of(post(api, plural, body, key), 201) for plural, body in bodies.items()}
    issued, domain_path = api.with_key(made["keys"]["key"]), "/api/v1/domains/{domain}".format(
        **made["domains"])
    assert issued.get("/api/v1/me").status == 200
    revoke_key(api, made["keys"]["key_id"])
    assert api.request("DELETE", domain_path).status == 204
    lift(api, link["short_code"])
    for plural, body in bodies.items():
        assert_problem(post(api, plural, body, key), 422, "idempotency_key_reused")
    assert issued.get("/api/v1/me").status == 401
    assert api.get(domain_path).status == 404 and status_of(api, link) == 302


def test_a_secret_is_shown_again_only_to_whoever_asked_for_it(api):
    tenant, body, key = make_tenant(api), {"name": "Mine", "scopes": ["keys:write"]}, unique()
    first = json_of(post(tenant.api, "keys", body, key), 201)
    colleague = json_of(post(tenant.api_with("keys:write"), "keys", body, key), 201)
    assert colleague["key_id"] != first["key_id"]

    # Signing in needs no Idempotency-Key, and ignores one.
    nobody = api.with_key(None)
    session = post(nobody, "sessions", {"key": tenant.api.key}, key)
    browser = {"Cookie": session.headers["Set-Cookie"].partition(";")[0],
               "X-CSRF-Token": json_of(session, 201)["csrf_token"]}
    assert first["key_id"] in assert_problem(post(nobody, "keys", body, key, **browser),
                                             422)["detail"]
    key = unique()
    made, again = (json_of(post(nobody, "keys", body, key, **browser), 201) for _ in range(2))
    assert made == again and api.with_key(again["key"]).get("/api/v1/me").status == 200
