"""A key without links:read, or a guest, is shown nothing of a link that it did not send."""
import pytest

from harness import assert_problem, unique
from harness.abuse import revoke
from harness.accounts import json_of, make_tenant
from harness.links import edit, new_url


@pytest.fixture
def tenant(api):
    return make_tenant(api)


@pytest.fixture
def writer(tenant):
    return tenant.api_with("links:write")


def name_of(link):
    return {name: link[name] for name in ("short_code", "short_url")}


def patch(api, link, **fields):
    return api.request("PATCH", api.link_path(link["short_code"]), json=fields)


def test_an_edit_shows_only_the_fields_that_were_sent(tenant, writer):
    link = tenant.api.create(title="Secret", tags=["secret"])
    reply = patch(writer, link)
    assert json_of(reply) == name_of(link) and "ETag" not in reply.headers
    assert json_of(patch(writer, link, tags=[" a "], password="sesame")) == name_of(link) | {
        "tags": ["a"], "has_password": True}
    assert json_of(patch(tenant.api, link))["title"] == "Secret"


def test_a_guess_at_a_field_that_cannot_change_is_not_judged(tenant, writer):
    link = tenant.api.create()
    for field, wrong in ("created_at", "2020-01-01T00:00:00Z"), ("created_by", None):
        for guess in link[field], wrong:
            assert json_of(patch(writer, link, **{field: guess})) == name_of(link)
    assert_problem(patch(writer, link, custom_alias="other"), 400, field="custom_alias")
    own = writer.create()
    assert json_of(patch(writer, own, **own | {"title": "Mine"}))["title"] == "Mine"


def test_a_refusal_does_not_give_the_reason_for_a_revocation(api, tenant, writer):
    link = tenant.api.create(dedupe=True)
    revoke(api, link, "court order")
    for reply in (patch(writer, link, long_url=new_url()),
                  writer.shorten(link["long_url"], dedupe=True)):
        assert "court" not in assert_problem(reply, 403, "link_revoked")["detail"]
    assert "court" in patch(tenant.api, link, long_url=new_url()).json["detail"]


def test_dedupe_gives_only_the_name_of_a_link_that_another_key_made(tenant, writer):
    link = tenant.api.create(dedupe=True, title="Secret", tags=["secret"])
    request = {"long_url": link["long_url"], "dedupe": True, "title": "Mine"}
    shown = name_of(link) | {"long_url": link["long_url"]}
    reply = writer.shorten(**request)
    assert json_of(reply) == shown and "ETag" not in reply.headers
    bulk = writer.post("/api/v1/shorten/bulk", json={"links": [request]})
    assert json_of(bulk)["results"] == [shown]
    own = writer.create(dedupe=True)
    assert json_of(writer.shorten(own["long_url"], dedupe=True)) == own


def test_a_repeated_request_does_not_show_what_others_changed_since(shared, writer):
    for caller in writer, shared.guest:
        url, headers = new_url(), {"Idempotency-Key": unique()}
        link = caller.create(url, headers=headers)
        assert caller.create(url, headers=headers) == link
        edit(shared.api, link, long_url=new_url(), title="Secret")
        assert caller.create(url, headers=headers) == name_of(link)


def test_a_repeated_yourls_request_does_not_either(tenant, writer):
    query = {"action": "shorturl", "format": "json", "url": new_url()}
    headers = {"Idempotency-Key": unique()}
    made = json_of(writer.get("/yourls-api.php", query=query, headers=headers))
    edit(tenant.api, {"short_code": made["url"]["keyword"], "domain": None}, title="Secret",
         long_url="https://example.com/Secret")
    again = writer.get("/yourls-api.php", query=query, headers=headers)
    assert json_of(again)["shorturl"] == made["shorturl"] and "Secret" not in again.text


def test_an_import_does_not_confirm_a_guess_at_a_destination(tenant, writer):
    def outcome(api, link):
        rows = f"short_code,long_url\n{link['short_code']},{link['long_url']}\n"
        report = json_of(api.post("/api/v1/imports", body=rows, query={"dry_run": "true"}))
        return report["unchanged"], report["rejected"]

    link = tenant.api.create(password="sesame")
    assert outcome(writer, link) == outcome(writer, link | {"long_url": new_url()})
    assert outcome(tenant.api, link) == outcome(writer, writer.create()) == (1, [])
