"""Shards joining and being drained under traffic, also with crashes, and the cluster commands."""
import json
import re
import shutil

import pytest

from harness import (Serve, Split, aliases, assert_leads, assert_problem, cache_lookups,
                     eventually, throughout, warm)
from harness.churn import Churn
from harness.cli import Cli
from harness.links import create_all, edit, new_url
from harness.moves import MOVE_ENDED, cluster_of, freeze_at, settled
from harness.wire import slot_of

STEPS = ["begun", "copied", "caught up", "fenced", "complete at the target", "switched"]
UNLIMITED = {"limit_misses": 0, "limit_address_creates": 0}


def id_of(process):
    return f"{process.member:016x}"


def slot_counts(cluster):
    return sorted(shard["slots"] for shard in cluster["shards"])


def test_cached_links_that_move_are_read_again_before_anyone_asks(sandbox):
    deployment = Serve(sandbox, shards=1, exposed=True).start()
    api = deployment.api
    links = [warm(api, api.create()) for _ in range(30)]
    before = cache_lookups(api, "miss")
    deployment.add("shard").start()
    eventually(lambda: cache_lookups(api, "miss") > before, "reads that no visitor caused")
    eventually(lambda: slot_counts(cluster_of(api)) == [512, 512], "the move", interval=0.1)
    for link in links:
        url = new_url()
        assert_leads(api, link)
        edit(api, link, long_url=url)
        assert api.visit(link["short_code"]).location == url


@pytest.mark.optimised
def test_serve_grows_to_four_shards_and_drains_to_three_under_traffic(sandbox):
    deployment = Serve(sandbox, shards=1, exposed=True, cache_mb=0, **UNLIMITED).start()
    api, cli = deployment.api, Cli.of(deployment)
    own = cluster_of(api)["shards"][0]["id"]
    with Churn(api) as churn:
        for _ in range(3):
            deployment.add("shard").start()
        assert slot_counts(settled(api, 4)) == [256] * 4
        churn.await_progress()
        moved = api.metrics().total("slots_moved_total")
        assert f"{own} is drained" in cli.run("cluster", "drain", own).stdout
        assert slot_counts(settled(api, 4)) == [0, 341, 341, 342]
        assert api.metrics().total("slots_moved_total") == moved + 256
        churn.await_progress()

    deployment.home.stop()
    shutil.rmtree(deployment.home.data / "shard-1")
    deployment.home.start()
    cluster = settled(api, 3)
    assert slot_counts(cluster) == [341, 341, 342]
    assert sum(shard["links"] for shard in cluster["shards"]) == churn.link_count
    for user in churn.users:
        user.check_listing()


@pytest.mark.heavy
def test_sigkill_of_source_target_or_directory_at_each_step_loses_nothing(sandbox):
    deployment = Split(sandbox, shards=1, cache_mb=0, move_pause_ms=120, **UNLIMITED).start()
    api, directory, [source] = deployment.api, deployment.directory, deployment.shards

    def among_the_first_to_move():
        return (alias for alias in aliases() if slot_of(alias) >= 1024 - 6 * 32)

    with Churn(api, allows_503=True, alias_source=among_the_first_to_move) as churn:
        target = deployment.add("shard").start()
        for step in STEPS:
            seen = 0
            for victim in source, target, directory:
                freeze_at(directory, step, seen)
                seen = len(directory.log)
                victim.kill()
                if victim is not directory:
                    directory.resume()
                    eventually(lambda: re.search(MOVE_ENDED, directory.log[seen:]), "its end")
                    seen = len(directory.log)
                victim.start()
        deployment.wait_ready()
        directory.restart(move_pause_ms=0)
        assert slot_counts(settled(api, 2)) == [512, 512]
        churn.await_progress()
    assert all(user.outages for user in churn.users)
    assert sum(shard["links"] for shard in cluster_of(api)["shards"]) == churn.link_count


def test_caches_follow_links_to_their_new_shard(sandbox):
    deployment = Serve(sandbox, shards=1, gateways=2).start()
    api, other = deployment.api, deployment.api_at(deployment.gateways[1])
    moving = (alias for alias in aliases() if slot_of(alias) >= 512)
    links = create_all(api, [{"custom_alias": next(moving)} for _ in range(4)])
    for link in links:
        warm(other, link)
    deployment.add("shard").start()
    assert [shard["links"] for shard in settled(api, 2)["shards"]] == [0, 4]
    for link in links[:2]:
        warm(other, link)
    for link in links:
        edited = edit(api, link, long_url=new_url())
        eventually(lambda: assert_leads(other, edited), "the edit to reach the other gateway")


def test_a_shard_that_is_down_keeps_its_slots_and_no_stranger_gets_them(sandbox):
    deployment = Split(sandbox, cache_mb=0).start()
    api, cli, (kept, lost) = deployment.api, Cli.of(deployment), deployment.shards
    link = api.create(custom_alias=next(deployment.codes_on(lost, aliases())))
    lost_id = id_of(lost)
    lost.stop()
    lost.data.rename(sandbox.directory / "aside")
    stranger = Serve(sandbox, shards=1).start()
    stranger.stop()
    (stranger.home.data / "shard-1").rename(lost.data)
    assert "another deployment" in lost.refusal()

    assert "is draining" in cli.run("cluster", "drain", lost_id, "--no-wait").stdout
    throughout(0.5, lambda: slot_counts(cluster_of(api)) == [512, 512]
               and api.visit(link["short_code"]).status == 503)
    status = cli.run("cluster", "status").stdout
    assert re.search(rf"shard +{lost_id} +DOWN +draining +512 +\? ", status)
    assert "512 slots have yet to move; some may be waiting for a process that is down" in status

    shutil.rmtree(lost.data)
    (sandbox.directory / "aside").rename(lost.data)
    lost.start()
    cli.run("cluster", "drain", lost_id)
    eventually(lambda: "can be stopped for good" in lost.log, "the shard to say so")
    lost.stop()
    assert [shard["id"] for shard in settled(api, 1)["shards"]] == [id_of(kept)]
    assert_leads(api, link)


def test_status_shows_roles_ranges_and_a_move_and_drain_explains_refusals(sandbox):
    deployment = Serve(sandbox, shards=1, exposed=True, range_size=20, move_pause_ms=60000).start()
    api, cli = deployment.api, Cli.of(deployment)
    first_to_move = (alias for alias in aliases() if slot_of(alias) >= 1024 - 32)
    create_all(api, [{"custom_alias": next(first_to_move)} for _ in range(3)])
    own = cluster_of(api)["shards"][0]["id"]
    assert "start one first" in cli.run("cluster", "drain", own, status=5).stderr
    assert "no such shard" in cli.run("cluster", "drain", "../x", status=3).stderr
    assert_problem(api.post(f"/api/v1/cluster/shards/{'1' * 16}/drain"), 404)
    assert "No slots are moving." in cli.run("cluster", "status").stdout

    newcomer = deployment.add("shard").start()
    eventually(lambda: ": begun" in deployment.home.log, "a move to begin")
    status = cli.run("cluster", "status").stdout
    assert re.search(rf"shard +{own} +up +active +1024 +3 ", status)
    assert all(re.search(rf"{role} +\w{{16}} +up", status)
               for role in ("directory", "allocator", "analytics"))
    assert "512 slots have yet to move. Now:" in status
    assert f"32 slots from {own} to {id_of(newcomer)}, 0 of 3 links copied" in status

    create_all(api, [{}] * 70)
    eventually(lambda: re.search(r" 0 +19 +EXHAUSTED", cli.run("cluster", "status").stdout),
               "the first range to be reported")
    cluster = json.loads(cli.run("cluster", "status", "--json").stdout)
    assert [shard["fair_share"] for shard in cluster["shards"]] == [512, 512]
    assert cluster["ranges"][0]["status"] == "ACTIVE"
