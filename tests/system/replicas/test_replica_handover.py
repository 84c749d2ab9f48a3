"""A primary whose disk is full or failing hands over, and the status names the disk."""
import contextlib

import pytest

from harness import Sandbox, assert_leads, assert_problem, eventually, throughout
from harness.abuse import await_status, revoke
from harness.cli import Cli
from harness.disks import FailingDisk, small_disk
from harness.links import new_url
from harness.replicas import Hosts

FAILOVER_S = 0.8
SHARD = "shard", "main-1"


@pytest.fixture
def disks(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(small_disk(tmp_path_factory.mktemp("disk"), 48))
               for _ in range(3)]


@pytest.fixture
def sandbox(disks, tmp_path):
    """Its processes stop before the disks go."""
    with Sandbox(tmp_path) as sandbox:
        yield sandbox


def problems(group):
    return {each["endpoint"]: each["problem"] for each in group["replicas"] if each["problem"]}


def test_a_full_or_failing_primary_hands_over_and_full_groups_stay_as_they_are(sandbox, disks):
    hosts = Hosts(sandbox, shards=1, cache_mb=0, min_free_mb=8, actor_timeout_ms=10000,
                  failover_ms=int(FAILOVER_S * 1000), data=disks[0].path / "data")
    for disk in disks[1:]:
        hosts.add_host(data=disk.path / "data")
    disk_of = dict(zip(hosts.hosts, disks))
    failing = {host: FailingDisk(sandbox, host) for host in hosts.hosts}
    hosts.grow()
    gateway = hosts.add_gateway(data=sandbox.directory / "gateway")
    api = hosts.api_at(gateway)
    cli = Cli.with_key(sandbox.directory, api)
    links = [api.create()]

    def assert_hands_over(old, words):
        links.extend(api.create() for _ in range(5))
        group = eventually(lambda: problems(hosts.groups(gateway)[SHARD])
                           and hosts.groups(gateway)[SHARD], "the status to name the disk")
        assert group["primary"] != old.endpoint and group["takes_writes"]
        [(endpoint, problem)] = problems(group).items()
        assert endpoint == old.endpoint and words in problem and str(old.data) in problem
        status = cli.run("cluster", "status").stdout
        assert words in status and "1 of 3 with a DISK PROBLEM" in status
        eventually(lambda: 1 in api.metrics().values("group_disk_problems"), "the metric")
        [replica] = (each["id"] for each in group["replicas"] if each["endpoint"] == old.endpoint)
        assert "disk is full" in cli.run("replicas", "promote", replica, status=5).stderr

    old = hosts.primary(*SHARD)
    disk_of[old].fill()
    assert_hands_over(old, "the disk is full")
    disk_of[old].make_room()
    hosts.wait_whole()

    old = hosts.primary(*SHARD)
    with failing[old].failing():
        assert_hands_over(old, "Input/output error")
    hosts.wait_whole()
    eventually(lambda: not any(map(problems, hosts.groups().values())), "the problem to go")

    harmful, unwanted = api.create(), api.create()
    # One after another, so that the primaries move while others still have room.
    for disk in disks:
        disk.fill(spare_mb=5)
    eventually(lambda: all(len(problems(each)) == 3 and each["replicas"][0]["up"] is not None
                           for each in hosts.groups().values()), "all to be full")
    epochs = hosts.epochs()
    assert "--min-free-mb" in assert_problem(api.shorten(new_url()), 503, "storage_error")["detail"]
    assert "3 of 3 in sync" not in cli.run("cluster", "status").stdout
    revoke(api, harmful)
    assert api.delete(unwanted["short_code"]).status == 204
    throughout(3 * FAILOVER_S, lambda: hosts.epochs() == epochs)
    assert_leads(api, links[0])
    for link in harmful, unwanted:
        await_status(api, link, 410)

    for disk in disks:
        disk.make_room()
    hosts.wait_whole()
    for link in [*links, api.create()]:
        assert_leads(api, link)


def test_followers_that_run_low_stay_in_sync_for_takedowns(sandbox, disks):
    hosts = Hosts(sandbox, shards=1, cache_mb=0, min_free_mb=8, actor_timeout_ms=10000,
                  failover_ms=int(FAILOVER_S * 1000))
    for name in "second", "third":
        hosts.add_host(data=disks[0].path / name)
    hosts.grow()
    api = hosts.api_at(hosts.add_gateway())
    link, epochs = api.create(), hosts.epochs()

    disks[0].fill(spare_mb=4)
    refusal = eventually(lambda: (reply := api.shorten(new_url())).status != 201 and reply)
    assert "--min-free-mb" in assert_problem(refusal, 503, "storage_error")["detail"]
    revoke(api, link)
    await_status(api, link, 410)
    assert api.delete(link["short_code"]).status == 204
    assert hosts.epochs() == epochs
    disks[0].make_room()
    eventually(api.create, "writes to resume")


def test_a_group_that_is_low_on_room_still_fails_over_for_reads(sandbox, disks):
    hosts = Hosts(sandbox, shards=1, cache_mb=0, min_free_mb=8, failover_ms=int(FAILOVER_S * 1000),
                  data=disks[0].path / "data")
    for name in "second", "third":
        hosts.add_host(data=disks[0].path / name)
    hosts.grow()
    api = hosts.api_at(hosts.add_gateway(data=sandbox.directory / "gateway"))
    link, epochs = api.create(), hosts.epochs()

    disks[0].fill(spare_mb=4)
    assert_problem(api.shorten(new_url()), 503, "storage_error")
    assert hosts.epochs() == epochs
    hosts.primary(*SHARD).kill()
    eventually(lambda: api.visit("absent").status == 404, "a new primary")
    assert_leads(api, link)
    disks[0].make_room()
    eventually(api.create, "writes to resume")
