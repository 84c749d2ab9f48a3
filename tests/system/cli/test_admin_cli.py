"""tenants, keys, domains, audit, revoke and decisions."""
import pytest

from harness import Split, assert_problem, assert_redirect, eventually, unique
from harness.accounts import json_of, make_key, make_tenant, unique_domain
from harness.cli import Cli


@pytest.fixture
def cli(shared):
    return Cli.of(shared)


def test_commands_manage_a_tenant_and_its_keys(api, cli):
    name = unique("Example Ltd")
    tenant = cli.json("tenants", "create", name, "--link-quota", 0, "--plan", "team")["tenant_id"]
    key = cli.run("keys", "create", "web", "--tenant", tenant, "--scopes", "links:write").stdout
    client = api.with_key(key.removesuffix("\n"))
    assert_problem(client.shorten("example.com"), 403, "quota_exceeded")
    cli.run("tenants", "edit", tenant, "--clear", "link-quota", "--redirect-quota", 9,
            "--storage-quota", 5_000_000)
    cli.run("tenants", "suspend", tenant)
    assert {"ID": tenant, "NAME": name, "PLAN": "team", "LINK QUOTA": "-", "REDIRECT QUOTA": "9",
            "STORAGE QUOTA": "5000000",
            "SUSPENDED": "yes"} in cli.table("tenants")
    assert_problem(client.shorten("example.com"), 403, "tenant_suspended")
    cli.run("tenants", "resume", tenant)
    assert cli.json("tenants", "show", tenant)["suspended"] is False
    client.create()
    as_tenant = Cli.with_key(cli.directory, client)
    assert as_tenant.json("whoami")["links_used"] == 1
    as_tenant.run("tenants", status=4)
    [row] = cli.table("keys", "--tenant", tenant)
    assert (row["NAME"], row["SCOPES"], row["REVOKED"]) == ("web", "links:write", "-")
    cli.run("keys", "revoke", row["ID"])
    as_tenant.run("whoami", status=4)


def test_commands_add_and_manage_a_domain(api, cli):
    tenant, domain = make_tenant(api), unique_domain()
    own = Cli.with_key(cli.directory, tenant.api)
    shown = own.run("domains", "add", domain, "--root-url", "example.com/").stdout
    record = own.json("domains", "show", domain)["verification"]
    assert f'{record["name"]}. TXT "{record["value"]}"' in shown
    own.run("domains", "edit", domain, "--verified", status=4)
    cli.run("domains", "edit", domain, "--verified", "--tenant", tenant.id)
    assert own.run("domains", "verify", domain).stdout == f"{domain} is verified\n"
    assert own.table("domains") == [{"DOMAIN": domain, "VERIFIED": "yes", "NOT FOUND URL": "-",
                                     "CERTIFICATE": "unknown",
                                     "ROOT URL": "https://example.com/"}]
    own.run("domains", "delete", domain)
    own.run("domains", "show", domain, status=3)


def test_the_audit_log_says_what_changed(api, cli):
    link = api.create()
    code = link["short_code"]
    cli.run("links", "edit", code, "--title", "New")
    assert [list(row.values())[1:] for row in cli.table("audit", "--code", code)] == [
        ["admin", "link.update", code, "title=New"],
        ["admin", "link.create", code, link["long_url"]]]


@pytest.mark.parametrize("kind, lift", [("link", "lift"), ("host", "lift-host")])
def test_commands_revoke_a_link_or_host_and_lift_that(api, cli, kind, lift):
    host, source = unique_domain(), unique()
    link = api.create(f"https://{host}/")
    code = link["short_code"]
    subject = link["short_url"] if kind == "link" else host
    assert "reason" in cli.run("revoke", kind, subject, status=2).stderr
    cli.run("revoke", kind, subject, "--reason", "legal", "--source", source)
    assert api.visit(code).status == 451
    [row] = [row for row in cli.table("revoke", "list") if row["SOURCE"] == source]
    assert (row["LINK"], row["HOST"]) == ((code, "-") if kind == "link" else ("-", host))
    cli.run("revoke", lift, subject)
    assert_redirect(api.visit(code), link["long_url"])


def test_a_report_is_reviewed(api, cli):
    code = api.create()["short_code"]
    json_of(api.post("/api/v1/reports", json={"code": code, "reason": "Asks for my PIN"}), 201)
    [row] = cli.table("decisions", "--verdict", "pending", "--code", code)
    assert (row["LINK"], row["NOTE"]) == (code, "Asks for my PIN")
    assert "revoked or cleared" in cli.run("decisions", "review", row["ID"], "bad", status=2).stderr
    assert cli.json("decisions", "review", row["ID"], "revoked")["verdict"] == "revoked"
    eventually(lambda: api.visit(code).status == 410, "the link to be revoked")
    assert cli.json("decisions", "undo", row["ID"])["verdict"] == "pending"
    assert api.visit(code).status == 302


def test_revoking_ones_own_key_or_the_last_that_manages_keys_is_warned_of(api, cli):
    tenant = make_tenant(api)
    own, key_id = Cli.with_key(cli.directory, tenant.api), tenant.key["key_id"]
    assert own.run("keys", "revoke", make_key(tenant.api)["key_id"]).stderr == ""
    make_key(tenant.api)  # which goes with its issuer
    shown = own.answering("n\n", "keys", "revoke", key_id, status=2)
    assert "the key that you are using" in shown and "No other key will be able to manage" in shown
    assert tenant.api.get("/api/v1/me").status == 200
    assert "manage" not in own.answering("y\n", "keys", "revoke", key_id, "--keep-issued")
    assert "manage keys" in cli.run("keys", "revoke", key_id, "--tenant", tenant.id).stderr


def test_draining_the_only_healthy_shard_is_warned_of(sandbox):
    deployment = Split(sandbox).start()
    cli, lost = Cli.of(deployment), deployment.shards[1]
    lost.kill()

    def healthy():
        return next(each for each in json_of(deployment.api.get("/api/v1/cluster"))["shards"]
                    if each["endpoint"] != lost.endpoint)

    words = "cluster", "drain", healthy()["id"], "--no-wait"
    assert "no other shard is healthy" in cli.answering("\n", *words, status=2)
    assert healthy()["state"] == "active"
    assert "Go on?" not in cli.answering("", *words, "--yes")
    assert healthy()["state"] == "draining"
