"""The audit log."""
import itertools
import threading

from harness import assert_problem, at_once, eventually, unique
from harness.accounts import audit_of, json_of, list_all, make_key, make_tenant, revoke_key
from harness.cli import Cli


def patch(api, path, **fields):
    return json_of(api.request("PATCH", path, json=fields))


def actions(entries):
    return [entry["action"] for entry in entries]


def changes_in(entry):
    before, after = entry["before"], entry["after"]
    return {name: (before[name], after[name]) for name in after if before[name] != after[name]}


def test_every_change_has_its_actor_and_both_states(api):
    tenant = make_tenant(api, plan="free")
    own, name = tenant.api, tenant.add_domain(verified=False)
    domain_path = f"/api/v1/domains/{name}"
    tenant.edit(plan="team")
    patch(api, domain_path, verified=True)
    patch(own, domain_path, root_url="https://example.com/")
    code = own.create("https://example.com/1")["short_code"]
    patch(own, own.link_path(code), long_url="https://example.com/2")
    patch(api, own.link_path(code), state="disabled")
    assert own.delete(code).status == own.request("DELETE", domain_path).status == 204
    key = make_key(own)
    revoke_key(own, key["key_id"])

    entries = audit_of(own)[::-1]
    me, admin = (tenant.key["key_id"], tenant.key["name"]), ("admin", "admin")
    assert [(entry["action"], (entry["actor"], entry["actor_name"]),
             entry["subject_code"] or entry["subject_id"] or entry["domain"])
            for entry in entries] == [
        ("tenant.create", admin, tenant.id), ("key.create", admin, me[0]),
        ("domain.create", admin, name), ("tenant.update", admin, tenant.id),
        ("domain.verify", admin, name), ("domain.update", me, name), ("link.create", me, code),
        ("link.update", me, code), ("link.update", admin, code), ("link.delete", me, code),
        ("domain.delete", me, name), ("key.create", me, key["key_id"]),
        ("key.revoke", me, key["key_id"])]
    for entry in entries:
        assert entry["tenant_id"] == tenant.id
        assert (entry["before"] is None) == entry["action"].endswith(".create")
        assert (entry["after"] is None) == entry["action"].endswith(".delete")
    assert changes_in(entries[3]) == {"plan": ("free", "team")}
    assert changes_in(entries[4])["verified"] == (False, True)
    assert changes_in(entries[5]) == {"root_url": (None, "https://example.com/")}
    assert changes_in(entries[7]) == {
        "long_url": ("https://example.com/1", "https://example.com/2")}
    assert changes_in(entries[8]) == {"state": ("active", "disabled")}
    assert changes_in(entries[12]).keys() == {"revoked_at"}
    assert entries[6]["after"] == entries[7]["before"]
    assert entries[8]["after"] == entries[9]["before"]
    assert len({entry["audit_id"] for entry in entries}) == len(entries)


def test_the_entry_of_a_creation_never_changes(api):
    own = make_tenant(api).api
    for undo in (lambda code: patch(own, own.link_path(code), title="Other"), own.delete):
        code = own.create(title="First", tags=["one"])["short_code"]
        created = audit_of(own, code=code)
        assert actions(created) == ["link.create"] and created[0]["after"]["title"] == "First"
        assert audit_of(own)[:1] == created
        assert audit_of(own, code=code, action="link.update") == []
        undo(code)
        assert audit_of(own)[1:2] == audit_of(own, code=code)[1:] == created


def test_what_changes_nothing_leaves_no_entry(api):
    tenant = make_tenant(api, plan="free")
    name, link = tenant.add_domain(), tenant.api.create(dedupe=True)
    before = audit_of(tenant.api)
    tenant.edit(plan="free")
    patch(tenant.api, f"/api/v1/domains/{name}", root_url=None)
    patch(tenant.api, api.link_path(link["short_code"]), title=None)
    assert tenant.api.shorten(link["long_url"], dedupe=True).status == 200
    assert tenant.api.shorten(link["long_url"], custom_alias=link["short_code"]).status == 409
    assert audit_of(tenant.api) == before


def test_the_audit_log_is_filtered_and_paged(api):
    tenant = make_tenant(api)
    name, second, code = tenant.add_domain(), make_key(tenant.api), f"{unique()}/東京"
    for domain in (None, name):
        tenant.api.create(custom_alias=code, domain=domain)
    for _ in range(12):
        api.with_key(second["key"]).create()
        make_key(tenant.api)
    assert tenant.api.delete(code, domain=name).status == 204

    entries = audit_of(tenant.api)
    assert len(entries) == 31
    assert actions(entries[1:25]) == ["key.create", "link.create"] * 12
    for limit in (1, 7, 31):
        assert audit_of(tenant.api, limit=limit) == entries
    for query, wanted in [
            ({"action": "key.create"}, {"action": "key.create"}),
            ({"actor": second["key_id"]}, {"actor": second["key_id"]}),
            ({"actor": "admin", "action": "key.create"}, {"subject_id": tenant.key["key_id"]}),
            ({"domain": name.upper()}, {"domain": name}),
            ({"domain": "sho.rt"}, {"domain": None, "subject_id": None}),
            ({"code": code}, {"domain": None, "subject_code": code}),
            ({"code": code.upper(), "domain": name}, {"domain": name, "subject_code": code})]:
        expected = [entry for entry in entries if wanted.items() <= entry.items()]
        assert expected and audit_of(tenant.api, limit=2, **query) == expected, query
    assert audit_of(api, tenant_id=tenant.id) == entries
    assert actions(audit_of(api, code=code)) == ["link.create"]
    for query in ({"code": "no such"}, {"code": unique()}, {"actor": "nobody"}):
        assert audit_of(tenant.api, **query) == []
    for field in ("cursor", "limit"):
        assert_problem(tenant.api.get("/api/v1/audit", query={field: "0"}), 400, field=field)


def test_the_audit_log_shows_no_password_or_address(api):
    tenant = make_tenant(api)
    link = tenant.api.create(password="first-secret")
    code = link["short_code"]
    edited = patch(tenant.api, api.link_path(code), password="second-secret")
    entries = audit_of(tenant.api, code=code)
    assert [entry["after"]["has_password"] for entry in entries] == [True, True]
    for_tenant = [link, edited, json_of(tenant.api.link(code)), list_all(tenant.api, "links")]
    shown = str([for_tenant, entries, audit_of(api, tenant_id=tenant.id)])
    assert not [word for word in ("-secret", "argon2", "127.0.0.1", "created_by_ip")
                if word in shown]
    for seen in (json_of(api.link(code)), list_all(api, "links", tenant_id=tenant.id)[0]):
        assert seen["created_by_ip"] == "127.0.0.1"


def test_a_guest_is_named_as_the_actor_in_the_audit_log(shared):
    code = shared.guest.create()["short_code"]
    [entry] = audit_of(shared.api, tenant_id="guest", actor="guest", code=code)
    assert (entry["actor"], entry["actor_name"]) == ("guest", None)


def test_a_change_and_its_entry_survive_a_kill_together(deploy):
    deployment = deploy()
    tenant = make_tenant(deployment.api)
    code = tenant.api.create()["short_code"]
    counter = itertools.count()
    writers = [lambda: tenant.api.create()["short_code"], lambda: make_key(tenant.api)["key_id"],
               lambda: patch(tenant.api, tenant.api.link_path(code),
                             title=str(next(counter)))["title"]]
    acknowledged, is_killed = [[] for _ in writers], threading.Event()

    def run(number):
        if number == len(writers):
            try:
                eventually(lambda: min(map(len, acknowledged)) >= 20)
            finally:
                is_killed.set()
                deployment.kill()
            return
        try:
            while True:
                acknowledged[number].append(writers[number]())
        except (AssertionError, ConnectionError):
            if not is_killed.is_set():
                raise

    at_once(len(writers) + 1, run)
    deployment.start()
    codes = {link["short_code"] for link in list_all(tenant.api, "links")}
    keys = {key["key_id"] for key in list_all(tenant.api, "keys")}
    assert codes == {each["subject_code"] for each in audit_of(tenant.api, action="link.create")}
    assert keys == {each["subject_id"] for each in audit_of(tenant.api, action="key.create")}
    titles = [each["after"]["title"] for each in audit_of(tenant.api, action="link.update")]
    assert titles[0] == json_of(tenant.api.link(code))["title"]
    for made, kept in zip(acknowledged, (codes, keys, set(titles))):
        assert set(made) <= kept


def test_the_log_says_what_became_of_a_password_and_names_a_revoked_key(api, tmp_path):
    own = make_tenant(api).api
    code = own.create()["short_code"]
    for fields in ({"password": "first"}, {"password": "second", "title": "Both"},
                   {"title": "Only"}, {"password": None}):
        patch(own, own.link_path(code), **fields)
    assert [entry["password_change"] for entry in audit_of(own, code=code)] == [
        "removed", None, "changed", "set", None]
    key = make_key(own, name="Printer")
    revoke_key(own, key["key_id"])
    revoked, _, *edits = Cli.with_key(tmp_path, own).table("audit", "--limit", 6)
    assert (revoked["SUBJECT"], revoked["CHANGE"]) == (f"Printer ({key['key_id']})", "revoked")
    assert [row["CHANGE"] for row in edits] == [
        "password removed", "title=Only", "title=Both password changed", "password set"]
