"""ETag and If-Match on tenants and domains."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import assert_problem, unique
from harness.accounts import json_of, unique_domain

CHANGES = {
    "tenants": {"name": "Renamed", "plan": "team", "link_quota": 5, "suspended": True},
    "domains": {"root_url": "https://example.com/root", "verified": True,
                "not_found_url": "https://example.com/missing"},
}


def make(api, plural):
    """The new record's path and ETag."""
    body = {"name": unique()} if plural == "tenants" else {"domain": unique_domain()}
    reply = api.post(f"/api/v1/{plural}", json=body)
    name = json_of(reply, 201)["tenant_id" if plural == "tenants" else "domain"]
    return f"/api/v1/{plural}/{name}", reply.headers["ETag"]


def edit_all_at_once(api, path, changes, headers=None):
    with ThreadPoolExecutor(len(changes)) as pool:
        return list(pool.map(
            lambda change: api.request("PATCH", path, json=dict([change]), headers=headers),
            changes.items()))


@pytest.mark.parametrize("plural", CHANGES)
def test_of_simultaneous_edits_with_one_etag_only_one_is_made(api, plural):
    path, etag = make(api, plural)
    assert etag and api.get(path).headers["ETag"] == etag
    replies = edit_all_at_once(api, path, CHANGES[plural], {"If-Match": etag})
    winner, *losers = sorted(replies, key=lambda reply: reply.status)
    for reply in losers:
        assert_problem(reply, 412, "precondition_failed")
    now = api.get(path)
    assert json_of(winner) == now.json
    assert winner.headers["ETag"] == now.headers["ETag"] != etag


@pytest.mark.parametrize("plural", CHANGES)
def test_simultaneous_edits_of_different_fields_all_take_effect(api, plural):
    path, _ = make(api, plural)
    assert {reply.status for reply in edit_all_at_once(api, path, CHANGES[plural])} == {200}
    assert json_of(api.get(path)).items() >= CHANGES[plural].items()


def test_a_domain_that_was_changed_or_added_again_is_not_deleted_with_its_old_etag(api):
    def delete(etag):
        return api.request("DELETE", path, headers={"If-Match": etag})

    path, first = make(api, "domains")
    edited = api.request("PATCH", path, json={"root_url": "https://example.com/"})
    assert_problem(delete(first), 412, "precondition_failed")
    assert delete(edited.headers["ETag"]).status == 204
    json_of(api.post("/api/v1/domains", json={"domain": edited.json["domain"]}), 201)
    assert_problem(delete(first), 412, "precondition_failed")
