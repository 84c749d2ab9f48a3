"""Groups of replicas on real processes and a real etcd, as an operator meets them."""
import shutil

import pytest

from harness import assert_problem, assert_redirect, eventually, unique
from harness.accounts import json_of
from harness.churn import Churn
from harness.cli import Cli
from harness.links import create_all
from harness.replicas import Hosts

# Long enough that a loaded machine causes few failovers of its own.
LONG_TIMEOUTS = {"shards": 1, "actor_timeout_ms": 20000}


def assert_all_lead(api, links):
    with api.kept_alive() as visitor:
        for link in links:
            assert_redirect(visitor.visit(link["short_code"], "HEAD"), link["long_url"])


def test_a_populated_serve_grows_to_three_hosts_and_loses_the_first(sandbox):
    hosts = Hosts(sandbox, **LONG_TIMEOUTS | {"shards": 2}, change_log_mb=1).start()
    links = [link for _ in range(6)
             for link in create_all(hosts.api, [{"title": "x" * 500} for _ in range(1000)])]
    code = links[0]["short_code"]
    hosts.api.visit(code)
    hosts.grow()
    assert "loading a checkpoint" in hosts.hosts[1].log
    assert all(group["warnings"] == [] for group in hosts.groups().values())
    api = hosts.api_at(hosts.hosts[1])
    links.append(api.create())
    hosts.home.kill()
    shutil.rmtree(hosts.home.data)

    assert_all_lead(api, links[::80] + links[-1:])
    hosts.wait_whole()
    assert_all_lead(hosts.api_at(hosts.hosts[2]), [api.create(), api.create(custom_alias="new")])
    assert_problem(api.shorten("https://example.com/", custom_alias=code), 409)
    assert api.visit(unique()).status == 404
    api.visit(code)
    eventually(lambda: json_of(api.stats(code))["bot_clicks"] == 2, "both clicks")
    json_of(api.post("/api/v1/revocations", json={"code": code, "reason": "phishing"}), 201)
    eventually(lambda: hosts.api_at(hosts.hosts[2]).visit(code).status == 410, "the revocation")
    eventually(lambda: set(api.metrics().values("group_in_sync")) == {2}, "the metrics")
    status = Cli.with_key(sandbox.directory, api).run("cluster", "status").stdout
    assert "The shard group main-2" in status and "2 of 3 in sync" in status and "DOWN" in status


@pytest.mark.heavy
def test_a_rolling_restart_fails_no_request(sandbox):
    hosts = Hosts(sandbox, **LONG_TIMEOUTS).grow()
    gateway = hosts.add_gateway()
    api = hosts.api_at(gateway)
    cli = Cli.with_key(sandbox.directory, api)
    with Churn(api) as churn:
        for host in hosts.hosts:
            host.restart()
            hosts.wait_whole()
            churn.await_progress()
        group = hosts.groups()["shard", "main-1"]
        heir, other = (each for each in group["replicas"] if each["endpoint"] != group["primary"])
        cli.run("replicas", "promote", heir["id"])
        assert hosts.groups()["shard", "main-1"]["primary"] == heir["endpoint"]
        assert_problem(api.request("DELETE", f"/api/v1/cluster/replicas/{heir['id']}"), 409)
        cli.run("replicas", "remove", other["id"])
        churn.await_progress()
    replicas = hosts.groups()["shard", "main-1"]["replicas"]
    assert len(replicas) == 2 and other["id"] not in [each["id"] for each in replicas]


def test_a_group_survives_outages_of_etcd_and_of_a_second_replica(sandbox):
    hosts = Hosts(sandbox, **LONG_TIMEOUTS, cache_mb=0).grow(2)
    api, second = hosts.api, hosts.hosts[1]
    hosts.etcd.kill()
    links = [api.create()]
    hosts.etcd.start()
    second.kill()
    eventually(lambda: "--min-in-sync" in assert_problem(
        api.shorten("https://example.com/", custom_alias=unique()), 503)["detail"], "the refusal")
    assert_all_lead(api, links)
    assert api.visit(unique()).status == 404
    hosts.home.restart(min_in_sync=1)
    hosts.wait_whole()
    links.append(api.create())

    hosts.home.stop()
    hosts.etcd.wipe()
    hosts.etcd.start()
    assert "needs --etcd" in sandbox.process("serve", data=hosts.home.data).refusal(status=2)
    hosts.home.start(recover_epoch=1000)
    second.start()
    hosts.wait_whole()
    hosts.home.stop()
    assert_all_lead(hosts.api_at(second), links)
    assert all(group["epoch"] > 1000 for group in hosts.groups().values())
