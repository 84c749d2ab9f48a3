"""API keys, and the copy of tenants, keys and domains that each gateway keeps."""
import pytest

from harness import Split, assert_problem, assert_redirect, eventually, throughout
from harness.accounts import (audit_of, json_of, list_all, make_key, make_tenant, revoke_key,
                              visit_at)


def status_with(api):
    return api.get("/api/v1/me").status


def test_a_key_is_shown_once_and_kept_nowhere(deploy):
    deployment = deploy(log_level="debug")
    tenant = make_tenant(deployment.api)
    key = make_key(tenant.api)
    api = tenant.api.with_key(key["key"])
    api.create()
    revoke_key(api, key["key_id"])
    assert_problem(api.get("/api/v1/me"), 401, "invalid_key")
    listed = list_all(tenant.api, "keys", limit=1)
    assert [each["key_id"] for each in listed] == [key["key_id"], tenant.key["key_id"]]
    assert [bool(each["revoked_at"]) for each in listed] == [True, False]

    shown = str([listed, audit_of(tenant.api), deployment.api.metrics().text]).encode()
    deployment.kill()  # so that it is all still in the write-ahead logs, uncompressed
    kept = [path.read_bytes() for path in deployment.sandbox.directory.rglob("*") if path.is_file()]
    assert any(key["name"].encode() in content for content in kept)
    for secret in (key["key"], tenant.api.key):
        assert not any(secret[-24:].encode() in content for content in [shown, *kept])


def test_a_key_gives_no_more_than_it_has(api):
    tenant = make_tenant(api)
    default = json_of(tenant.api.post("/api/v1/keys", json={"name": "plain"}), 201)
    assert (default["tenant_id"], default["scopes"]) == (
        tenant.id, ["links:read", "links:write", "stats:read"])
    issuer = tenant.api_with("keys:write", "links:read")
    assert make_key(issuer, ["links:read", "links:read"])["scopes"] == ["links:read"]
    for fields in ({}, {"scopes": None}, {"scopes": ["links:read", "links:delete"]}):
        assert_problem(issuer.post("/api/v1/keys", json=fields), 403, "missing_scope", "scopes")


@pytest.mark.parametrize("field, value", [
    ("scopes", []), ("scopes", ["operator"]), ("scopes", "links:read"), ("scopes", [1]),
    ("name", "x" * 201), ("key", "sw_mine")])
def test_a_bad_key_is_refused(api, field, value):
    assert_problem(api.post("/api/v1/keys", json={field: value}), 400, field=field)


def test_no_issued_key_is_an_operator(api):
    key = make_key(api, name="admin")
    assert key["tenant_id"] == "default"
    assert_problem(api.with_key(key["key"]).get("/api/v1/tenants"), 403, "operator_only")
    assert_problem(api.with_key(key["key"]).link(make_tenant(api).api.create()["short_code"]), 404)
    assert_problem(api.request("DELETE", "/api/v1/keys/admin"), 404)


def test_revoking_a_key_again_changes_nothing(api):
    tenant = make_tenant(api)
    link = tenant.api.create()
    for _ in range(2):
        revoke_key(api, tenant.key["key_id"])
    assert len(audit_of(api, tenant_id=tenant.id, action="key.revoke")) == 1
    assert json_of(api.link(link["short_code"]))["created_by"]["name"] == tenant.key["name"]


def test_what_one_gateway_made_works_at_once_on_another(deploy):
    deployment = deploy(gateways=2, limit_failed_auth=1)
    other = deployment.api_at(deployment.gateways[1])
    eventually(lambda: status_with(other.with_key("wrong")) == 429)
    for _ in range(10):
        tenant = make_tenant(deployment.api)
        api = other.with_key(tenant.api.key)
        assert status_with(api) == 200
        api.create(domain=tenant.add_domain())


def test_a_key_is_revoked_on_every_gateway(deploy):
    deployment = deploy(gateways=3, limit_failed_auth=0)
    tenant = make_tenant(deployment.api)
    first, second, paused = [tenant.api_at(gateway) for gateway in deployment.gateways]
    assert [status_with(api) for api in (first, second, paused)] == [200] * 3
    deployment.gateways[2].pause()
    make_tenant(deployment.api)  # answers the request that the paused gateway had left waiting
    revoke_key(first, tenant.key["key_id"])
    assert status_with(first) == 401
    eventually(lambda: status_with(second) == 401)
    throughout(1.2, lambda: status_with(second) == 401)
    deployment.gateways[2].resume()
    eventually(lambda: status_with(paused) == 401)


def test_known_keys_and_domains_work_while_the_directory_is_down(sandbox):
    deployment = Split(sandbox).start()
    tenant = make_tenant(deployment.api)
    name, revoked = tenant.add_domain(), make_key(tenant.api)
    revoke_key(tenant.api, revoked["key_id"])
    deployment.directory.kill()
    link = tenant.api.create(domain=name)
    assert_redirect(visit_at(tenant.api, name, link["short_code"]), link["long_url"])
    assert status_with(tenant.api.with_key(revoked["key"])) == 401
    for reply in (tenant.api.post("/api/v1/keys", json={}),
                  tenant.api.request("DELETE", f"/api/v1/keys/{tenant.key['key_id']}"),
                  tenant.api.request("DELETE", f"/api/v1/domains/{name}"),
                  deployment.api.post("/api/v1/tenants", json={"name": "Later"})):
        assert_problem(reply, 503)
    deployment.start()
    revoke_key(tenant.api, tenant.key["key_id"])
    assert status_with(tenant.api) == 401


def test_keys_stop_working_after_the_grace_but_redirects_do_not(sandbox):
    deployment = Split(sandbox, key_grace_s=2).start()
    tenant = make_tenant(deployment.api)
    link = tenant.api.create(domain=tenant.add_domain())
    throughout(2.5, lambda: status_with(tenant.api) == 200, "the key of an idle deployment")
    deployment.directory.kill()
    eventually(lambda: status_with(tenant.api) == 503)
    assert "directory" in assert_problem(tenant.api.get("/api/v1/links"), 503)["detail"]
    assert_redirect(visit_at(tenant.api, link["domain"], link["short_code"]), link["long_url"])
    deployment.directory.start()
    eventually(lambda: status_with(tenant.api) == 200)


def test_a_gateway_that_starts_later_or_fell_off_the_log_has_everything(sandbox):
    deployment = Split(sandbox, gateways=2, change_log_mb=1, limit_failed_auth=0).start()
    tenant, behind = make_tenant(deployment.api), deployment.gateways[1]
    revoked, dropped = make_key(tenant.api), tenant.add_domain(verified=False)
    assert len(list_all(tenant.api_at(behind), "domains")) == 1
    copies = deployment.api_at(behind).metrics().total("directory_copies_total")

    behind.pause()
    # Several times the log's size, and several pages of a copy.
    url = "https://example.com/" + "x" * 2000
    names = [tenant.add_domain(verified=number % 2 == 0, root_url=url, not_found_url=url)
             for number in range(400)]
    revoke_key(tenant.api, revoked["key_id"])
    assert tenant.api.request("DELETE", f"/api/v1/domains/{dropped}").status == 204
    newcomer = make_tenant(deployment.api)
    deployment.directory.restart()  # trims its log as it starts
    deployment.wait_ready(deployment.gateway)
    behind.resume()

    domains = list_all(tenant.api, "domains", limit=1000)
    assert len(domains) == len(names)
    for gateway in (behind, deployment.add_gateway()):
        api = tenant.api_at(gateway)
        eventually(lambda: visit_at(api, names[-2]).location == url)
        eventually(lambda: list_all(api, "domains", limit=1000) == domains)
        assert status_with(api.with_key(revoked["key"])) == 401
        assert status_with(newcomer.api_at(gateway)) == 200
    assert deployment.api_at(behind).metrics().total("directory_copies_total") > copies
