"""PATCH and DELETE of a link, with and without If-Match."""
import pytest

from harness import Split, aliases, assert_leads, assert_problem, assert_redirect, at_once
from harness import create_expiring, eventually, unique
from harness.accounts import json_of, list_all, make_tenant, visit_at
from harness.links import IPHONE, edit, effective, new_url, patch, reread, rule, stats_with

OPTIONS = {
    "title": "Spring", "tags": ["a", "b"], "expiry": "2131-01-01T00:00:00Z",
    "not_before": "2020-01-01T00:00:00Z", "expired_url": "https://example.com/over",
    "redirect_status": 307, "forward_query": True,
    "rules": [rule("time", "2020-01-01/2020-01-31", "https://example.com/then", priority=2,
                   **{"and": [{"match_kind": "split", "match_value": "12.5"}]})],
}
CLEARED = {"title": None, "tags": [], "expiry": None, "not_before": None, "expired_url": None,
           "redirect_status": 302, "forward_query": False, "rules": []}


def etag_of(api, link):
    return reread(api, link).headers["ETag"]


def delete_if(api, link, etag):
    return api.request("DELETE", api.link_path(link["short_code"]), headers={"If-Match": etag})


class TestMergePatch:
    def test_each_field_changes_alone(self, api):
        link = api.create()
        assert CLEARED.items() <= link.items()
        for field, value in (OPTIONS | {"long_url": new_url()}).items():
            link[field] = value
            link |= effective("redirects", link["redirect_status"])
            assert edit(api, link, **{field: value}) == link == reread(api, link).json

    def test_null_clears_each_field_alone(self, api):
        link = api.create(**OPTIONS)
        for field, value in CLEARED.items():
            link[field] = value
            link |= effective("redirects", link["redirect_status"])
            assert edit(api, link, **{field: None}) == link == reread(api, link).json

    def test_what_was_read_can_be_sent_back(self, api):
        owner = make_tenant(api)
        link = owner.api.create(custom_alias="Menu", domain=owner.add_domain(), password="sesame",
                                **OPTIONS)
        etag = etag_of(owner.api, link)
        [listed] = list_all(owner.api, "links")
        for unchanged in (link, listed, {}, {"custom_alias": "Menu"}):
            assert edit(owner.api, link, **unchanged) == link
        assert etag_of(owner.api, link) == etag
        assert edit(owner.api, link, **link | {"title": "New"}) == link | {"title": "New"}

    def test_what_is_not_the_owners_to_choose_cannot_change(self, api):
        link = api.create(custom_alias=unique())
        for field, value in {"short_code": "other", "custom_alias": "other", "is_alias": False,
                             "domain": "go.example", "short_url": "https://sho.rt/other",
                             "tenant_id": "guest", "created_at": "2020-01-01T00:00:00Z",
                             "created_by": None, "has_password": True}.items():
            problem = assert_problem(patch(api, link, {"title": "New", field: value}), 400,
                                     "invalid_field", field)
            assert "cannot be changed" in problem["detail"]
        assert reread(api, link).json == link

    def test_a_refused_edit_changes_nothing(self, api):
        link = api.create(expiry="2131-01-01")
        for field, value in [("long_url", None), ("long_url", ""), ("long_url", "javascript:x"),
                             ("expiry", "2020-01-01"), ("not_before", "2132-01-01"),
                             ("state", "expired"), ("state", "revoked"), ("state", None),
                             ("tags", "a"), ("titel", "x"), ("redirect_status", 303)]:
            assert_problem(patch(api, link, {"title": "New", field: value}), 400, field=field)
        assert_problem(patch(api, link, []), 400, "invalid_json")
        assert reread(api, link).json == link

    def test_the_merge_patch_media_type_is_taken(self, api):
        headers = {"Content-Type": "application/merge-patch+json"}
        assert json_of(patch(api, api.create(), {"title": "New"}, headers))["title"] == "New"

    def test_an_unknown_or_deleted_link_cannot_be_edited(self, api):
        link = api.create()
        assert_problem(patch(api, link | {"short_code": unique()}, {"title": "x"}), 404)
        assert api.delete(link["short_code"]).status == 204
        assert_problem(patch(api, link, {"state": "active"}), 410, "link_deleted")
        assert api.visit(link["short_code"]).status == 410

    def test_simultaneous_edits_of_different_fields_all_last(self, api):
        changes = list(OPTIONS.items())
        for _ in range(3):
            link = api.create()
            at_once(len(changes), lambda number: edit(api, link, **dict([changes[number]])))
            assert reread(api, link).json == link | OPTIONS | effective("redirects", 307)

    def test_an_edit_survives_a_crash(self, deploy):
        deployment = deploy()
        link = edit(deployment.api, deployment.api.create(), **OPTIONS)
        deployment.kill()
        assert reread(deployment.start().api, link).json == link


class TestWhatPeopleSend:
    def test_a_visit_after_a_create_or_an_edit_sees_it(self, api):
        alias = unique("Menu")
        spellings = (alias, alias.lower(), alias + ".")
        assert {api.visit(each).status for each in spellings} == {404}
        link = api.create(custom_alias=alias)
        for _ in range(5):
            assert {api.visit(each).location for each in spellings} == {link["long_url"]}
            link = edit(api, link, long_url=new_url())

    @pytest.mark.parametrize("url", [
        "https://example.com/q3%20plan?ref=a%3D1%26b%3D2", "https://example.com/play#code/Ab+c=",
        "https://example.com/c%2B%2B.png?q=red+fox&t=a%2Bb", "mailto:a@example.com?body=a%0D%0Ab"])
    def test_editing_the_title_keeps_the_urls_bytes(self, api, url):
        link = edit(api, api.create(url), title="One")
        assert edit(api, link, **link | {"title": "Two"})["long_url"] == url
        assert_redirect(api.visit(link["short_code"]), url)

    def test_every_url_is_normalised_alike(self, api):
        typed, stored = " bücher.example/my café ", "https://xn--bcher-kva.example/my%20caf%C3%A9"
        link = edit(api, api.create(), long_url=typed, expired_url=typed,
                    rules=[rule("os", "ios", typed)])
        assert {link["long_url"], link["expired_url"], link["rules"][0]["destination_url"]} == {
            stored}
        for bad in ("javascript:alert(1)", "https://bank.example@evil.example/"):
            for field, value in dict(long_url=bad, expired_url=bad,
                                     rules=[rule("os", "ios", bad)]).items():
                assert_problem(patch(api, link, {field: value}), 400, "invalid_url", field)

    def test_a_past_expiry_outlasts_other_edits_and_null_revives(self, api):
        link, expiry = create_expiring(api, 1)
        eventually(lambda: api.visit(link["short_code"]).status == 410, "the expiry")
        expired = edit(api, link, title="One")
        assert (expired["state"], expired["expiry"]) == ("expired", link["expiry"])
        for sent_back in (expired, link, {"expiry": expiry}):
            assert edit(api, link, **sent_back | {"title": "Two"}) == expired | {"title": "Two"}
        assert api.visit(link["short_code"]).status == 410
        assert edit(api, link, **expired | {"expiry": None})["state"] == "active"
        assert_leads(api, link)

    @pytest.mark.parametrize("alias", ["東京", "🎉", "2030/report", "v1.2", "qr", "a/qr"])
    def test_odd_aliases_can_be_edited_and_deleted(self, api, alias):
        owner = make_tenant(api)
        domain = owner.add_domain()
        link = edit(owner.api, owner.api.create(custom_alias=alias, domain=domain),
                    long_url=new_url())
        assert_redirect(visit_at(api, domain, alias), link["long_url"])
        assert owner.api.delete(alias, domain=domain).status == 204
        assert visit_at(api, domain, alias).status == 410

    def test_an_alias_is_edited_by_any_spelling_and_keeps_its_own(self, api):
        link = api.create(custom_alias=unique("Menu"))
        shouted = link | {"short_code": link["short_code"].upper()}
        assert edit(api, shouted, title="New") == link | {"title": "New"}

    def test_one_code_on_two_domains_is_two_links(self, api):
        owner = make_tenant(api)
        a, b = (owner.api.create(custom_alias="x", domain=owner.add_domain()) for _ in range(2))
        a = edit(owner.api, a, long_url=new_url())
        for link in (a, a, b):
            headers = {"Host": link["domain"], "User-Agent": IPHONE}
            assert_redirect(api.visit("x", headers=headers), link["long_url"])
        stats_with(owner.api, a, 2)
        stats_with(owner.api, b, 1)
        assert owner.api.delete("x", domain=a["domain"]).status == 204
        assert reread(owner.api, b).json == b


def test_a_link_is_disabled_and_enabled_again(api):
    link = api.create(custom_alias=unique(), expired_url=new_url())
    assert_leads(api, link)
    assert edit(api, link, state="disabled") == (
        link | {"state": "disabled"} | effective("disabled", 410))
    assert edit(api, link, title="New")["state"] == "disabled"
    reply = api.visit(link["short_code"])
    assert (reply.status, reply.location, reply.headers["Cache-Control"]) == (410, None, "no-store")
    assert_problem(api.shorten(new_url(), custom_alias=link["short_code"]), 409, "alias_taken")
    assert edit(api, link, state="active")["state"] == "active"
    assert_leads(api, link)


class TestIfMatch:
    def test_an_old_etag_changes_nothing(self, api):
        created = api.shorten(new_url())
        link, old = created.json, {"If-Match": created.headers["ETag"]}
        edited = patch(api, link, {"title": "One"}, old)
        assert edited.status == 200
        assert old["If-Match"] != edited.headers["ETag"] == etag_of(api, link)
        assert_problem(patch(api, link, {"title": "Two"}, old), 412, "precondition_failed")
        assert_problem(delete_if(api, link, old["If-Match"]), 412, "precondition_failed")
        assert reread(api, link).json == edited.json
        assert delete_if(api, link, edited.headers["ETag"]).status == 204
        assert_problem(delete_if(api, link, edited.headers["ETag"]), 410)

    def test_every_form_of_if_match_is_understood(self, api):
        link = api.create()
        for form, status in {"*": 200, "W/{}": 200, '"999", {}': 200, '"999"': 412, '"0"': 412,
                             '""': 412, "nonsense": 412}.items():
            headers = {"If-Match": form.format(etag_of(api, link))}
            assert patch(api, link, {"title": unique()}, headers).status == status, form

    def test_of_simultaneous_edits_of_one_version_one_wins(self, api):
        link = api.create()
        headers = {"If-Match": etag_of(api, link)}
        replies = at_once(12, lambda number: patch(api, link, {"title": f"{number}"}, headers))
        assert sorted(reply.status for reply in replies) == [200] + [412] * 11
        assert reread(api, link).json in [reply.json for reply in replies]

    def test_read_modify_write_loses_nothing(self, api):
        link = api.create()

        def add_tag(number):
            read = reread(api, link)
            reply = patch(api, link, {"tags": read.json["tags"] + [f"{number}"]},
                          {"If-Match": read.headers["ETag"]})
            return reply.status == 200

        at_once(10, lambda number: eventually(lambda: add_tag(number), interval=0))
        assert sorted(reread(api, link).json["tags"]) == list("0123456789")

    def test_if_match_star_matches_any_version(self, api):
        link = api.create()
        replies = at_once(12, lambda n: patch(api, link, {"title": f"{n}"}, {"If-Match": "*"}))
        assert {reply.status for reply in replies} == {200}
        replies = at_once(8, lambda n: patch(api, link, {"title": unique()}) if n else
                          delete_if(api, link, "*"))
        assert replies[0].status == 204


class TestLoops:
    @staticmethod
    def pointing(field, url):
        return {field: [rule("os", "ios", url)] if field == "rules" else url}

    @pytest.mark.parametrize("field", ["long_url", "expired_url", "rules"])
    def test_the_edit_that_closes_a_loop_is_refused(self, api, field):
        last = api.create()
        first = api.create(**{"long_url": new_url()} | self.pointing(field, last["short_url"]))
        for target in (first, last):
            assert_problem(patch(api, last, self.pointing(field, target["short_url"])), 400,
                           "redirect_loop", field)
        assert reread(api, last).json == last

    @pytest.mark.parametrize("field", ["expired_url", "rules"])
    def test_the_new_link_that_closes_a_loop_is_refused(self, api, field):
        alias = unique()
        first = api.create(f"https://sho.rt/{alias}")
        reply = api.shorten(new_url(), custom_alias=alias,
                            **self.pointing(field, first["short_url"]))
        assert_problem(reply, 400, "redirect_loop", field)

    def test_a_loop_of_eight_is_found_across_domains_and_a_disabled_link(self, api):
        owner = make_tenant(api)
        domain = owner.add_domain()
        chain = [owner.api.create()]
        for number in range(7):
            chain.append(owner.api.create(chain[-1]["short_url"], domain=[domain, ""][number % 2]))
        edit(owner.api, chain[3], state="disabled")
        assert_problem(patch(owner.api, chain[0], {"long_url": chain[-1]["short_url"]}), 400,
                       "redirect_loop")

    def test_two_ways_to_one_link_are_no_loop(self, api):
        end = api.create()
        middle = api.create(end["short_url"])
        link = edit(api, api.create(end["short_url"]), expired_url=middle["short_url"])
        assert link["expired_url"] == middle["short_url"]

    def test_only_a_new_destination_needs_the_next_links_shard(self, sandbox):
        deployment = Split(sandbox, base_url="https://sho.rt").start()
        api = deployment.api
        near, far = (next(deployment.codes_on(shard, aliases())) for shard in deployment.shards)
        link = api.create(api.create(custom_alias=far)["short_url"], custom_alias=near)
        deployment.shards[1].kill()
        assert edit(api, link, title="New", state="disabled")["state"] == "disabled"
        edit(api, link, long_url=new_url())
        assert_problem(patch(api, link, {"long_url": link["long_url"]}), 503)
