"""Processes that know one another by host name never wait for DNS, and follow a name that moves."""
import time

from harness import Split, assert_leads, eventually
from harness.names import Names
from harness.regions import port_of
from harness.replicas import Hosts

SLOW_S = 20  # far beyond any timeout, so that one wait for a lookup fails the test


def test_a_failover_waits_for_no_lookup_and_a_replica_that_moves_is_found(sandbox):
    names = Names(sandbox)
    hosts = Hosts(sandbox, shards=1, actor_timeout_ms=8000)
    by_name = hosts.etcd.url.replace("127.0.0.1", "etcd.test")
    hosts.add_host(), hosts.add_host()
    for number, host in enumerate(hosts.hosts):
        names.serve(host).settings["advertise"] = f"host-{number}.test"
        names.set(f"host-{number}.test", "127.0.0.1")
    names.set("etcd.test", "127.0.0.1")
    first, second, third = hosts.hosts
    hosts.etcd.start()
    first.start(etcd=by_name)
    hosts.wait_ready(first)
    for host in second, third:
        host.start(etcd=by_name, secret_file=hosts.secret_file)

    def are_all_in_sync():
        groups = hosts.groups(second).values()
        return len(groups) == 4 and all(len(group["in_sync"]) == 3 for group in groups)

    eventually(are_all_in_sync, "three replicas to be in sync", interval=0.1)
    hosts.wait_ready()
    api = hosts.api_at(second)
    for name in "etcd", "host-0", "host-1", "host-2":
        names.set(f"{name}.test", None, SLOW_S)
    first.kill()
    began = time.monotonic()
    links = [api.create() for _ in range(30)]
    print(f"30 creates across the failover took {time.monotonic() - began:.2f} s")
    assert all(assert_leads(hosts.api_at(third), link) for link in links)
    assert time.monotonic() - began < SLOW_S / 2

    # Lookups of its old name are still hanging, so it comes back under another, and then moves.
    for name in "etcd", "host-1", "host-2", "moving":
        names.set(f"{name}.test", "127.0.0.1")
    first.start(advertise="moving.test")
    eventually(are_all_in_sync, "the replica to be back", interval=0.1)
    first.stop()
    eventually(lambda: not are_all_in_sync(), "the replica to have left", interval=0.1)
    names.set("moving.test", "127.0.0.2")
    first.start(bind=f"tcp://127.0.0.2:{port_of(first.endpoint)}")
    eventually(are_all_in_sync, "the replica to be found at its new address", interval=0.1)


def test_a_gateway_follows_a_shard_whose_name_moves(sandbox):
    names = Names(sandbox)
    deployment = Split(sandbox, shards=1, cache_mb=0)
    [shard] = deployment.shards
    shard.settings["advertise"] = "shard.test"
    names.set("shard.test", "127.0.0.1")
    for process in deployment.processes:
        names.serve(process)
    api = deployment.start().api
    link = api.create()

    shard.restart(bind=f"tcp://127.0.0.2:{port_of(shard.endpoint)}")
    assert api.visit(link["short_code"]).status == 503
    names.set("shard.test", "127.0.0.2")
    eventually(lambda: assert_leads(api, link), "the gateway to find the shard again")
