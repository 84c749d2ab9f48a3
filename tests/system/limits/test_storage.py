"""A tenant cannot fill the disk."""
import itertools

from harness import Serve, assert_leads, assert_problem, eventually, unique
from harness.accounts import audit_of, json_of, make_tenant, revoke_key, unique_domain
from harness.backups import back_up, restored
from harness.links import new_url
from harness.moves import settled
from harness.transfer import counts, import_file, reasons

MIB = 1 << 20


def long_rules():
    return [{"match_kind": "country", "match_value": "DE", "priority": number,
             "destination_url": f"https://example.com/{unique()}/{'x' * 1900}"}
            for number in range(32)]


def patch(api, link, **fields):
    return api.request("PATCH", api.link_path(link["short_code"]), json=fields)


def storage_used(api):
    return eventually(lambda: json_of(api.get("/api/v1/me"))["storage_used"], "the first count")


def first_refusal(attempt, most):
    return next(reply for reply in (attempt() for _ in range(most)) if reply.status >= 400)


def test_edits_are_limited_by_their_size_and_removals_are_not(deploy):
    api = deploy(shards=1, limit_change_kb=600).api
    tenant, other = make_tenant(api), make_tenant(api)
    link, small = tenant.api.create(), other.api.create()
    reply = first_refusal(lambda: patch(tenant.api, link, rules=long_rules()), 10)
    assert "--limit-change-kb" in assert_problem(reply, 429, "rate_limited")["detail"]
    reply = first_refusal(lambda: tenant.api.shorten(new_url(), rules=long_rules()), 3)
    assert_problem(reply, 429, "rate_limited")
    tenant.api.create()
    json_of(patch(api, link, rules=long_rules()))
    json_of(patch(tenant.api, link, state="disabled"))
    assert tenant.api.delete(link["short_code"]).status == 204
    for number in range(50):
        json_of(patch(other.api, small, title=str(number)))


def test_an_edit_stores_what_it_changed_and_the_audit_log_shows_all(api):
    tenant, rules = make_tenant(api, link_quota=2), long_rules()
    assert json_of(tenant.api.get("/api/v1/me"))["storage_limit"] == 256 * MIB + 2 * 65536
    link = tenant.api.create(rules=rules)
    before = storage_used(tenant.api)
    assert 60_000 < before < 70_000
    states = [link]
    for number in range(5):
        rules[number]["destination_url"] = new_url()
        states.append(json_of(patch(tenant.api, link, rules=rules, title=str(number))))
    assert before < storage_used(tenant.api) < before + 5000
    entries = audit_of(tenant.api, code=link["short_code"])[::-1]
    assert entries[::-1] == audit_of(tenant.api)[:len(entries)]
    for entry, state in zip(entries, states, strict=True):
        assert all(entry["after"][name] == state[name] for name in ("long_url", "rules", "title"))
    assert all(a["after"] == b["before"] for a, b in itertools.pairwise(entries))


def test_at_its_storage_quota_a_tenant_can_only_take_away(api):
    tenant, once = make_tenant(api, storage_quota=MIB), {"Idempotency-Key": unique()}
    own, url, rows = tenant.api, new_url(), f"long_url\n{new_url()}\n"
    kept, link = own.create(url, headers=once), own.create()
    import_file(own, rows)
    storage_used(own)

    def churn():
        reply = own.shorten(new_url(), rules=long_rules())
        return own.delete(reply.json["short_code"]) if reply.status == 201 else reply

    for reply in (first_refusal(churn, 20), patch(own, link, title="More"),
                  own.shorten(new_url(), headers={"Idempotency-Key": unique()}),
                  own.post("/api/v1/keys", json={"name": "more"}),
                  own.post("/api/v1/domains", json={"domain": unique_domain()})):
        assert "storage_quota" in assert_problem(reply, 403, "quota_exceeded")["detail"]
    report = import_file(own, f"{rows}{new_url()}\n")
    assert counts(report) == (0, 1, 1) and "storage_quota" in reasons(report)[3]
    assert MIB <= storage_used(own) < MIB + 70_000

    assert own.create(url, headers=once) == kept
    assert_leads(api, kept)
    json_of(patch(own, link, state="disabled"))
    assert own.delete(link["short_code"]).status == 204
    revoke_key(own, json_of(api.post("/api/v1/keys", json={"name": "x", "tenant_id": tenant.id}),
                            201)["key_id"])
    tenant.edit(storage_quota=2 * MIB)
    own.create()


def test_quotas_usage_and_history_hold_through_a_move_and_a_restore(sandbox):
    deployment = Serve(sandbox, shards=1, exposed=True, actor_timeout_ms=10000).start()
    tenant = make_tenant(deployment.api, link_quota=150)
    for number in range(10):
        json_of(patch(tenant.api, tenant.api.create(), title=str(number)))
    back_up(deployment)
    saved = storage_used(tenant.api), audit_of(tenant.api)

    deployment.add("shard").start()
    statuses = []
    while json_of(deployment.api.get("/api/v1/cluster"))["moving_slots"] or len(statuses) < 150:
        statuses.append(tenant.api.shorten(new_url()).status)
    assert statuses == [201] * 140 + [403] * (len(statuses) - 140)
    used = storage_used(tenant.api)
    settled(deployment.api, 2)
    assert storage_used(tenant.api) == used
    assert audit_of(tenant.api)[140:] == saved[1]

    deployment.stop()
    own = tenant.api_at(restored(sandbox).gateway)
    assert (storage_used(own), audit_of(own)) == saved
    rows = "".join(f"{new_url()}\n" for _ in range(150))
    assert counts(import_file(own, f"long_url\n{rows}")) == (140, 0, 10)
