"""Revoking links and hosts, lifting that, and suspending tenants, while everything is up."""
import time

import pytest

from harness import assert_leads, assert_problem, assert_redirect, eventually, unique
from harness.abuse import REVOCATIONS, await_status, lift, revoke, status_of
from harness.accounts import audit_of, json_of, list_all, make_tenant, unique_domain, visit_at
from harness.links import codes_of, edit, new_url, patch, reread, rule, unlock
from harness.polling import before_a_moment


def revoked_codes(api):
    return sorted(codes_of(list_all(api, "links", state="revoked")))


def test_a_revoked_link_is_gone_until_that_is_lifted(api):
    tenant = make_tenant(api)
    link, other = tenant.api.create(), tenant.api.create()
    code = link["short_code"]
    assert_leads(api, link)
    made = revoke(api, link, source="ticket 7")
    assert (made["code"], made["tenant_id"], made["actor"]) == (code, tenant.id, "admin")

    page = api.visit(code)
    assert page.status == 410 and "taken down" in page.text
    assert page.headers["Cache-Control"] == "no-store" and link["long_url"] not in page.text
    assert api.visit(code, "HEAD").status == 410 and assert_leads(api, other)
    shown = reread(tenant.api, link).json
    assert shown["state"] == "revoked"
    assert shown["revocation"] == {"reason": "phishing", "source": "ticket 7", "host": None,
                                   "effective_at": made["effective_at"]}
    assert revoked_codes(tenant.api) == [code]
    [listed] = [each for each in list_all(api, "revocations", limit=3) if each["code"] == code]
    assert listed["revocation_id"] == made["revocation_id"] and listed["expires_from_set_at"]

    lift(api, code)
    assert assert_leads(api, link) and reread(api, link).json["state"] == "active"
    assert not revoked_codes(tenant.api)
    assert code not in [each["code"] for each in list_all(api, "revocations")]
    lift(api, code, status=404)

    # If the shard was slow to name the tenant, the entry is in the operator's own log.
    entries = audit_of(tenant.api) + audit_of(api, action="revocation.create")
    entries = [each for each in entries if each["subject_code"] == code]
    assert sorted(each["action"] for each in entries) == [
        "link.create", "revocation.apply", "revocation.apply", "revocation.create",
        "revocation.lift"]
    lifted, applied = audit_of(tenant.api, code=code, action="revocation.apply")
    assert lifted["after"]["lifted"] and not applied["after"]["lifted"]
    assert applied["actor"] == "admin" and applied["after"]["delay_ms"] >= 0


def test_the_last_reason_counts_and_a_legal_one_answers_451(api):
    link = api.create()
    for reason, status in ("legal", 451), ("spam", 410):
        revoke(api, link, reason)
        assert status_of(api, link) == status


def test_every_spelling_of_an_alias_is_revoked_but_no_other_link(api):
    tenant = make_tenant(api)
    alias, domain = unique("Café/Sale"), tenant.add_domain()
    link = tenant.api.create(custom_alias=alias)
    namesake = tenant.api.create(custom_alias=alias, domain=domain)
    spellings = [alias, alias.lower(), alias + ").", alias.replace("é", "e\u0301")]
    for spelling in spellings:
        assert_redirect(api.visit(spelling), link["long_url"])
    assert revoke(api, code=alias.replace("Sale", "SALE") + "/")["code"] == alias
    assert [api.visit(spelling).status for spelling in spellings] == [410] * 4
    assert_redirect(visit_at(api, domain, alias), namesake["long_url"])

    revoke(api, namesake)
    lift(api, api.link_path(alias.lower()).rpartition("/")[2])
    assert assert_leads(api, link) and visit_at(api, domain, alias).status == 410


def test_a_revocation_waits_for_its_time(api):
    later = api.create(redirect_status=301)
    revoke(api, later, effective_at=int(time.time()) + 50)
    reply = api.visit(later["short_code"])
    assert reply.status == 301 and int(reply.headers["Cache-Control"].partition("=")[2]) <= 50
    assert reread(api, later).json["state"] == "active"

    def visited_link(due):
        link = api.create()
        revoke(api, link, effective_at=due)
        assert_leads(api, link)
        return link

    due, link = before_a_moment(visited_link)
    await_status(api, link, 410)
    assert time.time() >= due


def test_the_owner_cannot_undo_a_revocation(api):
    owner = make_tenant(api).api
    link = owner.create(dedupe=True)
    revoke(api, link)
    for change in {"state": "active"}, {"state": "disabled"}, {"long_url": new_url()}:
        assert_problem(patch(owner, link, change), 403, "link_revoked")
    assert patch(owner, link, {"revocation": None}).status == 400
    assert edit(owner, link, **reread(owner, link).json | {"title": "x"})["state"] == "revoked"
    assert_problem(owner.shorten(link["long_url"], dedupe=True), 403, "link_revoked")
    lift(owner, link["short_code"], status=403)
    assert status_of(api, link) == 410
    assert owner.delete(link["short_code"]).status == 204


def test_a_password_or_a_preview_does_not_get_past_a_revocation(api):
    link = api.create(password="sesame")
    revoke(api, link)
    assert unlock(api, link, "sesame").status == 410
    assert api.get(f"/{link['short_code']}+").status == 410


def test_revoking_a_host_takes_down_every_link_that_can_lead_there(api):
    tenant, host = make_tenant(api), unique_domain()
    url = f"https://{host}/a"
    domain = tenant.add_domain(root_url=url)
    links = [tenant.api.create(url), tenant.api.create(f"http://www.{host.upper()}.:81/"),
             tenant.api.create(rules=[rule("os", "ios", url)]), tenant.api.create(expired_url=url),
             tenant.api.create(f"mailto:help@{host}")]
    spared = tenant.api.create(f"https://not{host}/{host}")
    assert revoke(api, host=host.upper() + ".")["host"] == host

    assert [status_of(api, link) for link in links] == [410] * len(links)
    assert assert_leads(api, spared) and visit_at(api, domain).status == 404
    assert reread(api, links[0]).json["revocation"]["host"] == host
    assert_problem(tenant.api.shorten(url), 400, "destination_blocked", "long_url")
    assert_problem(patch(tenant.api, links[0], {"long_url": new_url()}), 403, "link_revoked")
    eventually(lambda: revoked_codes(tenant.api) == sorted(codes_of(links)), interval=0.2)

    lift(api, f"hosts/{host}")
    assert all(assert_leads(api, link) for link in links)
    eventually(lambda: not revoked_codes(tenant.api), interval=0.2)
    assert [each["action"] for each in audit_of(api) if each["subject_id"] == host] == [
        "revocation.lift", "revocation.create"]


def test_a_revoked_address_is_revoked_in_every_form(api):
    forms = ["198.51.100.77", "0xc6.51.100.77", "[::ffff:198.51.100.77]",
             "[64:ff9b::198.51.100.77]"]
    links = [api.create(f"http://{form}/") for form in forms]
    assert revoke(api, host="3325256781")["host"] == forms[0]
    assert [status_of(api, link) for link in links] == [410] * len(forms)
    lift(api, f"hosts/{forms[1]}")


def test_a_suspended_tenant_can_only_read_and_its_links_are_gone(api):
    tenant = make_tenant(api)
    link, domain = tenant.api.create(), tenant.add_domain(not_found_url=new_url())
    assert assert_leads(api, link) and tenant.edit(suspended=True)["suspended"]
    assert status_of(api, link) == 410 and visit_at(api, domain, "nothing").status == 404
    assert_problem(tenant.api.shorten(new_url()), 403, "tenant_suspended")
    assert_problem(tenant.api.delete(link["short_code"]), 403, "tenant_suspended")
    assert json_of(reread(tenant.api, link))["long_url"] == link["long_url"]
    assert audit_of(tenant.api, action="tenant.update")[0]["after"]["suspended"]
    tenant.edit(suspended=False)
    assert assert_leads(api, link) and tenant.api.create()


@pytest.mark.parametrize("fields, status, field", [
    ({"code": "no-such-link"}, 404, None),
    ({}, 400, "code"),
    ({"code": "a", "reason": " "}, 400, "reason"),
    ({"host": "a.example", "reason": "x" * 201}, 400, "reason"),
    ({"host": "a.example", "source": "a\nb"}, 400, "source"),
    ({"host": "a.example", "code": "a"}, 400, "host"),
    ({"host": "com"}, 400, "host"),
    ({"host": ".com"}, 400, "host"),
    ({"host": "*.a.example"}, 400, "host"),
    ({"host": "https://a.example/"}, 400, "host"),
    ({"host": "a.example", "effective_at": "soon"}, 400, "effective_at"),
], ids=lambda value: str(value)[:40])
def test_a_bad_revocation_is_refused(api, fields, status, field):
    assert_problem(api.post(REVOCATIONS, json={"reason": "spam"} | fields), status, field=field)
