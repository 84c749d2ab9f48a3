"""Tenants, keys and domains in the web app."""
import pytest

from harness import eventually, unique
from harness.accounts import json_of, make_key, unique_domain, visit_at

pytestmark = pytest.mark.xdist_group("dashboard")


def test_revoking_a_key_names_those_that_go_with_it_and_can_keep_them(app, tenant):
    issuer = make_key(tenant.api, name="deploy", expires_at="2131-01-01")
    issued = tenant.api.with_key(make_key(tenant.api.with_key(issuer["key"]), name="site")["key"])
    app.go("/keys")
    app.sees("by deploy", "tbody tr:first-child")
    app.sees("2131", "tbody tr:first-child")
    app.find("tbody tr:nth-child(2) button").click()
    app.sees("1 other key with it: site", "dialog")
    assert app.barriers() == []
    app.click("Keep the keys that it issued")
    app.click("Revoke the key")
    app.sees("Revoked", "tbody tr:nth-child(2)")
    assert issued.get("/api/v1/me").status == 200


def test_the_operator_sets_up_a_tenant_with_a_key_and_a_domain(app):
    app.refusals = {409, 503}
    name, domain = unique("tenant"), unique_domain()
    app.sign_in(app.operator)
    app.go("/tenants")
    app.click("New tenant")
    app.enter("Name", name)
    app.enter("Link quota", "7")
    app.enter("Storage in MB", "2.5")
    app.click("Make the tenant")
    app.sees(name, "tbody tr:first-child")
    app.click("Open")
    app.sees(f"You are working in {name}")

    app.go("/keys")
    app.click("New key")
    app.enter("Name", "website")
    app.click("See clicks")
    app.click("Issue the key")
    api = app.operator.with_key(app.find(".secret").text)
    me = json_of(api.get("/api/v1/me"))
    assert (me["name"], me["link_quota"], me["scopes"]) == (name, 7, ["links:read", "links:write"])
    assert me["storage_quota"] == 2_500_000

    app.go("/domains")
    app.click("Add a domain")
    app.enter("Domain", domain)
    app.click("Add the domain")
    app.sees("Waiting for DNS")
    proof = json_of(api.get(f"/api/v1/domains/{domain}"))["verification"]
    assert app.text("td code").split("\n") == [proof["name"], proof["value"], domain, "sho.rt"]
    app.click("Check the TXT record")
    app.find(".error")
    app.click("Verify without DNS")
    app.sees("Verified", ".badge")
    app.click(f"More for {domain}")
    app.click("Edit redirects")
    app.enter("The bare domain leads to", "example.com/home")
    app.click("Save")
    app.sees("https://example.com/home", ".facts")
    assert visit_at(api, domain).location == "https://example.com/home"

    app.go("/keys")
    app.click("Revoke")
    app.click("Revoke the key")
    app.sees("Revoked", ".badge")
    eventually(lambda: api.get("/api/v1/me").status == 401, "the key to be refused")
    app.click("Back to the default tenant")
    eventually(lambda: name not in app.text(), "the tenant to be left")
