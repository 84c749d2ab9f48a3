"""Which key may revoke which, what a revocation takes with it, and keys that expire."""
import time

from harness import Serve, Split, assert_problem, eventually, unique
from harness.accounts import audit_of, json_of, list_all, make_key, make_tenant, revoke_key
from harness.cli import Cli
from harness.raw import RawConnection, head
from harness.upgrades import BINARY, await_version, on_previous, restart_on

ISSUER = ["links:read", "keys:write"]


def issue_chain(api, length):
    """Keys of which each was issued by the one before, and the first by `api`."""
    keys = []
    for _ in range(length):
        keys.append(make_key(api, ISSUER))
        api = api.with_key(keys[-1]["key"])
    return keys


def working(api, keys):
    return [api.with_key(key["key"]).get("/api/v1/me").status == 200 for key in keys]


def delete(api, key, **query):
    return api.request("DELETE", f"/api/v1/keys/{key['key_id']}", query=query)


def sign_in(api, **proof):
    reply = api.post("/api/v1/sessions", json=proof, keyed=False)
    return json_of(reply, 201), {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}


def test_no_key_revokes_one_with_scopes_that_it_lacks(api):
    tenant = make_tenant(api)
    weak = tenant.api_with(*ISSUER)
    for query in {}, {"keep_issued": "true"}:
        problem = assert_problem(delete(weak, tenant.key, **query), 403, "missing_scope")
        assert "links:delete" in problem["detail"]
    assert working(api, [tenant.key]) == [True]
    revoke_key(weak, make_key(tenant.api, ISSUER)["key_id"])


def test_revoking_a_key_revokes_all_that_descend_from_it_and_ends_their_sessions(api):
    tenant = make_tenant(api)
    keys, sibling = issue_chain(tenant.api, 3), make_key(tenant.api)
    assert tenant.key["created_by"] == {"key_id": "admin", "name": "admin"}
    assert keys[1]["created_by"] == {"key_id": keys[0]["key_id"], "name": keys[0]["name"]}
    _, cookie = sign_in(api, key=keys[2]["key"])
    ticket = json_of(api.with_key(keys[2]["key"]).post("/api/v1/sessions/links"), 201)
    revoke_key(tenant.api, keys[0]["key_id"])
    assert working(api, [*keys, sibling, tenant.key]) == [False] * 3 + [True] * 2
    assert_problem(api.get("/api/v1/me", headers=cookie, keyed=False), 401)
    assert_problem(api.post("/api/v1/sessions", json={"token": ticket["token"]}), 401)
    entries = audit_of(tenant.api, action="key.revoke", actor=tenant.key["key_id"])
    assert sorted(each["subject_id"] for each in entries) == sorted(key["key_id"] for key in keys)


def test_kept_keys_can_be_traced_and_still_go_with_an_ancestor(api):
    tenant = make_tenant(api)
    keys = issue_chain(tenant.api, 3)
    assert_problem(delete(tenant.api, keys[1], keep_issued="yes"), 400, field="keep_issued")
    for _ in range(2):
        Cli.with_key(None, tenant.api).run("keys", "revoke", keys[1]["key_id"], "--keep-issued")
    assert working(api, keys) == [True, False, True]
    assert list_all(tenant.api, "keys")[0]["created_by"]["key_id"] == keys[1]["key_id"]
    revoke_key(tenant.api, keys[0]["key_id"])
    assert working(api, keys) == [False] * 3


def test_a_key_that_revokes_its_issuer_goes_on(api):
    old, new, issued_by_new = issue_chain(make_tenant(api).api, 3)
    other = make_key(api.with_key(old["key"]), ISSUER)
    revoke_key(api.with_key(new["key"]), old["key_id"])
    assert working(api, [old, other, new, issued_by_new]) == [False, False, True, True]


def test_an_import_that_is_under_way_ends_with_its_key(api):
    tenant = make_tenant(api)
    first, rest = b"short_code,long_url\n", f"{unique()},https://example.com/\n".encode()
    with RawConnection(api.port) as client:
        client.send(head("POST", "/api/v1/imports", f"Authorization: Bearer {tenant.api.key}",
                         f"Content-Length: {len(first + rest)}", "Expect: 100-continue"))
        assert client.reply().status == 100
        client.send(first)
        eventually(lambda: api.metrics().total("streams") > 0, "the import to begin")
        revoke_key(api, tenant.key["key_id"])
        assert "since this request" in assert_problem(client.send(rest).reply(), 401)["detail"]
    assert list_all(api, "links", tenant_id=tenant.id) == []


def test_a_suspended_tenant_may_revoke_a_key_but_not_issue_one(api):
    tenant = make_tenant(api)
    leaked = make_key(tenant.api)
    tenant.edit(suspended=True)
    revoke_key(tenant.api, leaked["key_id"])
    assert working(api, [leaked]) == [False]
    assert_problem(tenant.api.post("/api/v1/keys", json={}), 403, "tenant_suspended")


def test_a_key_issues_none_that_outlives_it(api):
    tenant = make_tenant(api)
    key = Cli.with_key(None, tenant.api).json("keys", "create", "brief", "--scopes",
                                              ",".join(ISSUER), "--expires-at", "2131-01-01")
    brief, end = api.with_key(key["key"]), "2131-01-02T00:00:00Z"
    assert (tenant.key["expires_at"], key["expires_at"]) == (None, end)
    assert json_of(brief.get("/api/v1/me"))["key_expires_at"] == end
    for asked, given in (None, end), (end, end), ("2130-05-01T10:00:00Z",) * 2:
        assert make_key(brief, ISSUER, expires_at=asked)["expires_at"] == given
    for asked, cause in ("2131-01-02T00:00:01Z", end), ("2020-01-01", "past"), ("soon", ""):
        reply = brief.post("/api/v1/keys", json={"scopes": ISSUER, "expires_at": asked})
        assert cause in assert_problem(reply, 400, field="expires_at")["detail"]


def test_a_key_expires_with_its_sessions_and_tickets_while_the_directory_is_down(sandbox):
    deployment = Split(sandbox, shards=1, limit_failed_auth=0).start()
    key = make_key(deployment.api, expires_at=int(time.time()) + 4)
    api = deployment.api.with_key(key["key"])
    session, cookie = sign_in(api, key=key["key"])
    ticket = json_of(api.post("/api/v1/sessions/links"), 201)
    assert session["expires_at"] == ticket["expires_at"] == key["expires_at"]
    deployment.directory.kill()
    eventually(lambda: api.get("/api/v1/links").status == 401, "the expiry", interval=0.1)
    assert key["expires_at"] in assert_problem(api.get("/api/v1/me"), 401, "invalid_key")["detail"]
    assert_problem(api.get("/api/v1/me", headers=cookie, keyed=False), 401)
    assert_problem(api.post("/api/v1/sessions", json={"token": ticket["token"]}), 401)


def test_expiry_and_issuers_wait_for_the_deployments_version(sandbox):
    deployment = Serve(sandbox, shards=1)
    on_previous(deployment.home)
    api = deployment.start().api
    reply = api.post("/api/v1/keys", json={"expires_at": "2131-01-01"})
    assert_problem(reply, 409, "upgrade_pending", "expires_at")
    assert_problem(api.get("/api/v1/links?tag=a&tag=b"), 409, "upgrade_pending", "tag")
    old, issued_before = issue_chain(api, 2)
    assert issued_before["created_by"] is None
    restart_on(BINARY, deployment.home)
    deployment.wait_ready()
    await_version(api)
    issued_after = make_key(api.with_key(old["key"]), expires_at="2131-01-01", scopes=ISSUER)
    revoke_key(api, old["key_id"])
    assert working(api, [issued_before, issued_after]) == [True, False]
    assert api.metrics().total("keys_total", change="revoked") == 2
