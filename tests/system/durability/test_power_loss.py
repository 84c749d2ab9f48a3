"""Power cuts under traffic, which unlike a SIGKILL discard what was not synced. Each test ends by
taking the syncs away, and must then find writes lost."""
import shutil

import pytest

from harness import Serve, eventually
from harness.faults.clients import Clients
from harness.faults.history import check_links
from harness.faults.verdict import broken_guarantees, read_back
from harness.power import cut_power, lose_markers, note_syncs, remove_log_syncs
from harness.replicas import Hosts

SETTINGS = {"shards": 1, "range_size": 10, "limit_misses": 0}


def cut_amid_writes(clients, processes):
    enough = len(clients.codes) + 10
    with clients:
        clients.await_progress()
        eventually(lambda: len(clients.codes) >= enough, "links to be made")
        cut_power(*processes)


def assert_writes_are_lost(clients):
    read_back(clients)
    assert any("an acknowledged write was lost" in each for each in check_links(clients.history))


def test_serve_keeps_what_it_acknowledged_only_by_syncing(sandbox):
    serve = Serve(sandbox, exposed=True, **SETTINGS)
    note_syncs(serve.home)
    serve.start()
    allocator = int(serve.api.get("/api/v1/cluster").json["allocator"]["id"], 16)
    clients = Clients(serve.gateways, serve.admin_key, 1, 0.03, ([serve.home.endpoint], allocator),
                      serve.secret_file.read_bytes())
    for _ in range(3):
        cut_amid_writes(clients, [serve.home])
        serve.start()
    assert broken_guarantees(clients, serve.api) == []

    remove_log_syncs(serve.home)
    serve.restart()
    cut_amid_writes(clients, [serve.home])
    assert ".log is damaged or cut short" in serve.home.refusal()
    lose_markers(serve.home)
    serve.start()
    assert_writes_are_lost(clients)


def lose_all_power_and_the_primary(hosts, clients, loses_markers=False):
    """Only what the followers had synced is left."""
    primary = hosts.primary("shard", "main-1")
    cut_amid_writes(clients, hosts.hosts)
    shutil.rmtree(primary.data)
    for host in hosts.hosts:
        if loses_markers:
            lose_markers(host)
        host.start(secret_file=hosts.sandbox.directory / "cluster.secret")
    hosts.wait_whole()


@pytest.mark.heavy
def test_followers_keep_what_the_primary_acknowledged_only_by_syncing(sandbox):
    hosts = Hosts(sandbox, failover_ms=1000, **SETTINGS)
    for host in hosts.home, hosts.add_host(), hosts.add_host():
        note_syncs(host)
    hosts.grow()
    clients = Clients(hosts.hosts, hosts.admin_key, 1, 0.03)
    lose_all_power_and_the_primary(hosts, clients)
    assert broken_guarantees(clients, hosts.api) == []

    hosts.stop()
    for host in hosts.hosts:
        remove_log_syncs(host)
        host.start()
    hosts.wait_whole()
    lose_all_power_and_the_primary(hosts, clients, loses_markers=True)
    assert_writes_are_lost(clients)
