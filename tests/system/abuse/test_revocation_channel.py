"""Revocations reach every gateway whatever is down, and survive moves and backups."""
import time
from concurrent.futures import ThreadPoolExecutor

from harness import Serve, Split, assert_leads, assert_problem, eventually, unique, warm
from harness.abuse import (REVOCATIONS, await_status, decisions_of, lift, report, review, revoke,
                           status_of)
from harness.accounts import json_of, list_all, make_tenant
from harness.backups import back_up, restored
from harness.cli import Cli
from harness.links import create_all


def await_settled(api):
    eventually(lambda: all(each["expires_from_set_at"] for each in list_all(api, "revocations")),
               "the links to have their revocations")


def test_revocations_spread_while_their_shard_is_down_and_hold_when_it_returns(sandbox):
    deployment = Split(sandbox, shards=1, gateways=3).start()
    first, *_ = apis = [deployment.api_at(gateway) for gateway in deployment.gateways]
    hot, pardoned, spared = (first.create(custom_alias=unique("Hot")) for _ in range(3))
    cold = first.create()
    revoke(first, pardoned)
    for api in apis:
        warm(api, hot), warm(api, spared), await_status(api, pardoned, 410)
    shard, sleeper = deployment.shards[0], deployment.gateways[2]
    shard.kill()
    sleeper.pause()

    revoke(first, code=hot["short_code"].upper())
    repeats = [json_of(api.post("/api/v1/revocations", headers={"Idempotency-Key": "once"},
                                json={"code": cold["short_code"], "reason": "legal"}), 201)
               for api in apis[:2]]
    assert repeats[0] == repeats[1]
    revoke(first, code="made-later")
    lift(first, pardoned["short_code"].upper(), status=404)
    lift(first, pardoned["short_code"])
    sleeper.resume()
    for api in apis:
        await_status(api, hot, 410), await_status(api, cold, 451), await_status(api, pardoned, 302)
        assert_leads(api, spared)
    eventually(lambda: apis[1].metrics().total("revocations_unsettled") == 4)
    eventually(lambda: apis[1].metrics().total("revocation_delay_seconds_count") == 5)
    assert apis[1].metrics().total("redirects_total", outcome="revoked") >= 3

    shard.start()
    deployment.wait_ready()
    await_settled(first)
    assert {each["code"] for each in list_all(first, "revocations")} == {
        hot["short_code"], cold["short_code"]}
    assert len(list_all(first, "links", state="revoked")) == 2
    assert_leads(first, first.create(custom_alias="made-later"))
    for api in apis:
        assert [status_of(api, link) for link in (hot, cold, pardoned)] == [410, 451, 302]
    metrics = first.metrics()
    assert metrics.total("revocations_total", change="made") == 4
    assert metrics.total("revocations_total", change="lifted") == 1

    deployment.directory.stop()
    assert status_of(first, hot) == 410
    assert_problem(first.post(REVOCATIONS, json={"code": spared["short_code"], "reason": "x"}), 503)


def test_a_slow_shard_delays_the_reply_but_not_the_revocation(sandbox):
    deployment = Split(sandbox, shards=1, actor_timeout_ms=20_000).start()
    api, shard = deployment.api, deployment.shards[0]
    link = warm(api, api.create(custom_alias="Sale"))
    started = time.monotonic()
    shard.pause()
    with ThreadPoolExecutor() as pool:
        made, mistyped = (pool.submit(api.post, REVOCATIONS, json={"code": code, "reason": "spam"})
                          for code in ("SALE", "sael"))
        eventually(lambda: len(list_all(api, "revocations")) == 2 and status_of(api, link) == 410)
        shard.resume()
        paused_s = time.monotonic() - started
    assert made.result().status == 201
    if paused_s < 1.5:  # or a stalled machine has made the shard count as down
        assert (made.result().json["code"], mistyped.result().status) == ("Sale", 404)
    await_settled(api)
    assert [each["code"] for each in list_all(api, "revocations")] == ["Sale"]


def test_a_new_gateway_obeys_revocations_from_its_first_answer(sandbox):
    deployment = Split(sandbox, shards=1).start()
    api = deployment.api
    tenant = make_tenant(api)
    links = [api.create(), api.create("https://evil.example/"), tenant.api.create()]
    deployment.shards[0].kill()
    revoke(api, links[0]), revoke(api, host="evil.example"), tenant.edit(suspended=True)
    deployment.gateway.stop()  # so that nobody has told the shard
    deployment.shards[0].start()
    late = deployment.api_at(deployment.add("gateway").start())

    def has_answered():
        statuses = {status_of(late, link) for link in links}
        if statuses - {410, 503}:
            raise RuntimeError(f"it answered {statuses}")
        return statuses == {410} and late.get("/readyz").status == 200

    eventually(has_answered, interval=0)


def test_revocations_and_decisions_survive_a_move_and_a_restore(sandbox):
    deployment = Serve(sandbox, shards=1, exposed=True, limit_reports=0).start()
    api = deployment.api
    links = create_all(api, [{}] * 16)
    for link in links:
        assert report(api, link).status == 201
    for decision in decisions_of(api)[:8]:
        assert review(api, decision, "revoked").status == 200
    statuses, decisions = [status_of(api, link) for link in links], decisions_of(api, limit=5)
    assert statuses == [302] * 8 + [410] * 8 and len(decisions) == 16

    deployment.add("shard").start()
    eventually(lambda: [shard["slots"] for shard in json_of(api.get("/api/v1/cluster"))["shards"]]
               == [512, 512], "the slots to move", timeout=90, interval=0.1)
    assert decisions_of(api, limit=5) == decisions
    assert "is verified" in back_up(deployment).stdout
    deployment.stop()
    Cli(sandbox.directory).run("check", "--data", deployment.home.data)

    api = restored(sandbox).api
    assert [status_of(api, link) for link in links] == statuses
    assert [each | {"short_url": 0} for each in decisions_of(api)] == [
        each | {"short_url": 0} for each in decisions]
    assert review(api, decisions[0], "cleared").status == 200 and assert_leads(api, links[-1])
