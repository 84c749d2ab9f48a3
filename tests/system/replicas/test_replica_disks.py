"""A replica whose disk is empty or old is never promoted, and comes back with everything."""
import shutil

from harness import assert_leads, eventually, throughout
from harness.replicas import Hosts

FAILOVER_S = 0.8


def test_an_empty_disk_and_old_copies_wait_for_the_replica_that_has_the_data(sandbox):
    hosts = Hosts(sandbox, shards=1, cache_mb=0, failover_ms=int(FAILOVER_S * 1000)).grow()
    keeper, emptied, outdated = hosts.hosts
    copy = sandbox.directory / "copy"
    outdated.stop()
    shutil.copytree(outdated.data, copy)
    outdated.start()
    hosts.wait_whole()
    api = hosts.api_at(hosts.add_gateway())
    link = api.create()

    hosts.kill_hosts()
    shutil.rmtree(emptied.data)
    shutil.rmtree(outdated.data)
    copy.rename(outdated.data)
    epochs = hosts.epochs()
    emptied.start()
    outdated.start()
    eventually(lambda: all(len(each["replicas"]) == 5 for each in hosts.etcd.rosters().values()),
               "both to ask for a place")
    throughout(3 * FAILOVER_S, lambda: api.visit(link["short_code"]).status == 503)
    assert hosts.epochs() == epochs and "is an old copy" in outdated.log

    keeper.start()
    hosts.wait_whole()
    eventually(lambda: all(len(group["replicas"]) == 3 for group in hosts.groups().values()),
               "the lost replicas to be forgotten")
    keeper.stop()
    assert_leads(api, link)


def test_a_snapshot_of_a_running_primary_gives_way(sandbox):
    hosts = Hosts(sandbox, shards=1, cache_mb=0, failover_ms=int(FAILOVER_S * 1000)).grow(2)
    primary, copy = hosts.primary("shard", "main-1"), sandbox.directory / "copy"
    [follower] = set(hosts.hosts) - {primary}
    primary.pause()
    shutil.copytree(primary.data, copy)
    primary.resume()
    hosts.wait_whole()
    api = hosts.api_at(hosts.add_gateway())
    link = api.create()

    hosts.kill_hosts()
    shutil.rmtree(primary.data)
    copy.rename(primary.data)
    primary.start()
    throughout(3 * FAILOVER_S, lambda: api.visit(link["short_code"]).status == 503)
    follower.start()
    hosts.wait_whole()
    assert_leads(api, link)
