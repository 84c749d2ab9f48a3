"""Many links in one request, and requests that are repeated with an Idempotency-Key."""
import json

import pytest

from harness import Split, aliases, assert_leads, assert_problem, at_once, eventually, unique
from harness.accounts import json_of, list_all, make_tenant
from harness.links import bulk, codes_of, create_all, edit, effective, new_url, reread, unlock
from harness.polling import before_a_moment


@pytest.fixture
def owner(api):
    return make_tenant(api)


def results_of(api, drafts, headers=None):
    return json_of(bulk(api, drafts, headers))["results"]


def outcomes(results):
    return [result.get("code", "made") for result in results]


def new_key():
    return {"Idempotency-Key": unique()}


def count_links(api):
    return len(list_all(api, "links", limit=1000))


class TestBulk:
    def test_each_link_has_its_own_result_in_order(self, owner):
        taken = owner.api.create(custom_alias=unique())["short_code"]
        results = results_of(owner.api, [
            {"long_url": "example.com/1", "title": "One"}, {"long_url": "javascript:x"}, {},
            "https://example.com/", {"long_url": new_url(), "custom_alias": taken},
            {"long_url": new_url(), "colour": "red"}, {"long_url": new_url(), "expiry": "soon"},
            {"long_url": new_url(), "domain": "other.example"},
            {"long_url": new_url(), "tenant_id": "default"},
            {"long_url": "example.com/2", "password": "sesame"}])
        assert [(each.get("status"), each.get("code"), each.get("field")) for each in results] == [
            (None, None, None), (400, "invalid_url", "long_url"),
            (400, "invalid_field", "long_url"), (400, "invalid_field", None),
            (409, "alias_taken", "custom_alias"), (400, "unknown_field", "colour"),
            (400, "invalid_time", "expiry"), (404, "not_found", "domain"),
            (400, "invalid_field", "tenant_id"), (None, None, None)]
        assert reread(owner.api, results[0]).json == results[0]
        assert_leads(owner.api, results[0])
        assert unlock(owner.api, results[-1], "sesame").location == "https://example.com/2"
        assert count_links(owner.api) == 3

    def test_a_thousand_of_the_longest_urls_fit_in_one_request(self, api, owner):
        urls = [f"https://example.com/{number}/".ljust(2048, "x") for number in range(1000)]
        links = create_all(api, [{"long_url": url} for url in urls], tenant_id=owner.id)
        assert [link["long_url"] for link in links] == urls
        assert len(set(codes_of(links))) == 1000
        for link in links[::111]:
            assert_leads(api, link)

    def test_a_request_that_is_wrong_as_a_whole_makes_nothing(self, owner):
        draft = {"long_url": "https://example.com/"}
        problem = assert_problem(bulk(owner.api, [draft] * 1001), 400, field="links")
        assert "1000" in problem["detail"]
        for links in (None, draft, "x"):
            assert_problem(bulk(owner.api, links), 400, field="links")
        assert_problem(owner.api.post("/api/v1/shorten/bulk", json=draft), 400, "unknown_field")
        assert results_of(owner.api, []) == []
        assert count_links(owner.api) == 0

    @pytest.mark.parametrize("has_key", [False, True])
    def test_the_first_claim_on_an_alias_wins(self, api, has_key):
        alias = unique("Menu")
        drafts = [{"long_url": new_url(), "custom_alias": each}
                  for each in (alias, alias.upper(), alias)]
        results = results_of(api, drafts, new_key() if has_key else None)
        assert outcomes(results) == ["made", "alias_taken", "alias_taken"]
        assert api.visit(alias).location == drafts[0]["long_url"]

    def test_equal_dedupe_requests_share_a_link(self, api):
        draft = {"long_url": new_url(), "dedupe": True}
        first, plain, second = create_all(api, [draft, draft | {"dedupe": False}, draft])
        assert first == second and plain["short_code"] != first["short_code"]

    def test_the_link_that_closes_a_loop_is_refused(self, api):
        a, b, c, own = (unique() for _ in range(4))
        results = results_of(api, [{"custom_alias": alias, "long_url": f"https://sho.rt/{target}"}
                                   for alias, target in [(a, b), (b, c), (c, a), (own, own)]])
        assert outcomes(results) == ["made", "made", "redirect_loop", "redirect_loop"]

    def test_the_querys_domain_is_each_links_default(self, owner):
        domain = owner.add_domain()
        links = create_all(owner.api, [{}, {"domain": "sho.rt"}], domain=domain)
        assert [link["domain"] for link in links] == [domain, None]

    def test_a_shard_that_is_down_fails_only_its_aliases_and_a_repeat_makes_them(self, sandbox):
        deployment = Split(sandbox).start()
        api, key = deployment.api, new_key()
        codes = [next(deployment.codes_on(shard, aliases())) for shard in deployment.shards]
        drafts = [{"long_url": new_url(), "custom_alias": code} for code in codes + [None] * 20]
        deployment.shards[1].kill()
        eventually(lambda: 0 in api.metrics().values("member_up"), "the gateway to notice")
        assert outcomes(results_of(api, drafts[1:])) == ["unavailable"] + ["made"] * 20

        def claim_at_the_live_shard():
            key.update(new_key())
            return json_of(bulk(api, drafts, key))["results"]

        partial = eventually(claim_at_the_live_shard)
        assert outcomes(partial[:2]) == ["made", "unavailable"]
        whole = results_of(deployment.start().api, drafts, key)
        assert outcomes(whole) == ["made"] * 22
        assert all(again == first for again, first in zip(whole, partial) if "code" not in first)
        assert count_links(api) == 20 + 22


class TestIdempotencyKey:
    @pytest.mark.parametrize("field, value", [("title", "Plain"), ("custom_alias", "menu"),
                                              ("password", "sesame"), ("dedupe", True)])
    def test_a_repeat_gets_the_same_link(self, owner, field, value):
        key, url, fields = new_key(), new_url(), {field: value, "domain": owner.add_domain()}
        first, again = (owner.api.shorten(url, key, **fields) for _ in range(2))
        assert (first.status, again.status, again.json) == (201, 201, first.json)
        assert count_links(owner.api) == 1

    def test_spacing_and_order_make_no_other_body(self, api):
        key, url = new_key(), new_url()
        link = json_of(api.shorten(url, key, title="é"), 201)
        body = json.dumps({"title": "é", "long_url": url}, indent=4)
        assert api.post("/api/v1/shorten", body=body, headers=key).json == link

    def test_another_request_under_the_same_key_is_refused(self, owner):
        api, key, url = owner.api, new_key(), new_url()
        json_of(api.shorten(url, key), 201)
        for reply in (api.shorten(new_url(), key), api.shorten(url, key, title="x"),
                      api.shorten(url, key, {"domain": owner.add_domain()}),
                      bulk(api, [{"long_url": url}], key)):
            assert_problem(reply, 422, "idempotency_key_reused")
        assert count_links(api) == 1

    def test_another_key_or_tenant_gets_another_link(self, api, owner):
        key, url = new_key(), new_url()
        links = [owner.api.create(url, headers=key), owner.api.create(url, headers=new_key()),
                 make_tenant(api).api.create(url, headers=key), api.create(new_url(), headers=key)]
        assert len(set(codes_of(links))) == 4
        assert owner.api_with("links:read", "links:write").create(url, headers=key) == links[0]

    def test_an_invalid_request_does_not_use_up_its_key(self, api):
        key = new_key()
        assert_problem(api.shorten("javascript:x", key), 400)
        assert_leads(api, api.create(headers=key))

    def test_a_key_has_a_bounded_length(self, api):
        for key in ("", "k" * 256):
            assert_problem(api.shorten(new_url(), {"Idempotency-Key": key}), 400,
                           field="Idempotency-Key")
        api.create(headers={"Idempotency-Key": unique().ljust(255, "k")})

    def test_somebody_elses_alias_stays_theirs(self, api, owner):
        link, key = api.create(custom_alias=unique()), new_key()
        for _ in range(2):
            assert_problem(owner.api.shorten(link["long_url"], key,
                                             custom_alias=link["short_code"]), 409, "alias_taken")

    @pytest.mark.parametrize("has_alias", [False, True])
    def test_a_repeat_undoes_neither_an_edit_nor_a_delete(self, owner, has_alias):
        api, url = owner.api, new_url()
        request = {"headers": new_key(), "custom_alias": unique() if has_alias else None}
        link = edit(api, api.create(url, **request), long_url=new_url())
        assert api.create(url, **request) == link
        assert api.delete(link["short_code"]).status == 204
        assert_problem(api.shorten(url, **request), 410, "link_deleted")
        assert count_links(api) == 0

    def test_a_repeat_gets_its_link_after_the_expiry(self, owner):
        api, url, unused = owner.api, new_url(), new_key()

        def make(expiry):
            key = new_key()
            return key, api.create(url, headers=key, expiry=expiry)

        expiry, (key, link) = before_a_moment(make)
        eventually(lambda: reread(api, link).json["state"] == "expired", "the expiry")
        assert api.create(url, headers=key, expiry=expiry) == (
            link | {"state": "expired"} | effective("expired", 410))
        assert_problem(api.shorten(url, unused, expiry=expiry), 400, "invalid_time")
        api.create(url, headers=unused)

    def test_a_repeat_needs_no_quota(self, api):
        owner, key, url = make_tenant(api, link_quota=1), new_key(), new_url()
        assert owner.api.create(url, headers=key) == owner.api.create(url, headers=key)
        assert_problem(owner.api.shorten(url), 403, "quota_exceeded")

    def test_simultaneous_repeats_make_each_link_once(self, owner):
        drafts = [{"long_url": "https://example.com/"}] * 20 + [
            {"long_url": "x y"}, {"long_url": new_url(), "custom_alias": unique()}]
        key = new_key()
        first, *others = at_once(10, lambda _: results_of(owner.api, drafts, key))
        assert outcomes(first) == ["made"] * 20 + ["invalid_url", "made"]
        assert all(results == first for results in others)
        assert count_links(owner.api) == 21

    def test_of_simultaneous_different_bodies_one_gets_the_key(self, api):
        key = new_key()
        replies = at_once(10, lambda _: api.shorten(new_url(), key))
        assert sorted(reply.status for reply in replies) == [201] + [422] * 9

    def test_an_idempotency_key_holds_at_another_gateway_and_after_a_crash(self, deploy):
        deployment = deploy(gateways=2, base_url="https://sho.rt")
        here, there = map(deployment.api_at, deployment.gateways)
        single, many, url = new_key(), new_key(), new_url()
        drafts = [{"long_url": url}] * 5 + [{"long_url": url, "custom_alias": "menu"}]

        def send(api):
            return api.create(url, headers=single), results_of(api, drafts, many)

        first, second = at_once(2, lambda number: send([here, there][number]))
        deployment.kill()
        deployment.start()
        assert first == second == send(there)
        assert_problem(here.shorten(new_url(), single), 422)
        assert count_links(here) == 7
