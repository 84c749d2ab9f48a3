"""A replica whose files are damaged keeps them aside, and loads its data from the others."""
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from harness import assert_leads, eventually, throughout
from harness.cli import Cli
from harness.disks import largest_file, scramble
from harness.links import create_all
from harness.replicas import Hosts

FAILOVER_S = 0.8
SHARD = "shard", "main-1"


@pytest.fixture
def hosts(sandbox):
    hosts = Hosts(sandbox, shards=1, cache_mb=0, limit_misses=0, actor_timeout_ms=10000,
                  failover_ms=int(FAILOVER_S * 1000)).start()
    hosts.links = create_all(hosts.api, [{}] * 50)
    return hosts.grow()


def evidence(directory):
    return sorted(directory.glob("damaged-replica-*"))


def contents(directory):
    return {path.relative_to(directory): path.read_bytes()
            for path in (directory / "db").iterdir()}


def assert_all_lead(api, links):
    with api.kept_alive() as api:
        for link in links:
            assert_leads(api, link)


def wait_healed(hosts):
    eventually(hosts.wait_whole)
    eventually(lambda: all(len(group["replicas"]) == 3 for group in hosts.groups().values()),
               "the damaged replicas to be forgotten")


def test_damage_that_is_found_at_a_start_heals_under_visits(hosts):
    api, victim = hosts.api_at(hosts.add_gateway()), hosts.home
    data, done = victim.data, Event()
    old_standing = (data / "analytics/replica").read_bytes()

    def visit():
        while not done.wait(0.05):
            assert_all_lead(api, hosts.links[::10])

    def damage_databases():
        scramble(largest_file(data / "shard-1/db", "*.log"))
        (data / "allocator/replica").unlink()
        (data / "directory/identity").unlink()
        shutil.rmtree(data / "analytics/db")

    def damage_small_files():
        state_file = data / "shard-1/replica"
        state_file.write_text(state_file.read_text().replace("epoch = ", "epoch = 9"))
        scramble(data / "allocator/identity")
        shutil.rmtree(data / "directory")
        (data / "analytics/replica").write_bytes(old_standing)

    def damage_again():
        shutil.rmtree(data / "allocator")
        largest_file(data / "shard-1/db", "MANIFEST-*").unlink()

    with ThreadPoolExecutor(1) as pool:
        visiting = pool.submit(visit)
        try:
            for damage in damage_databases, damage_small_files, damage_again:
                hosts.links += create_all(api, [{}] * 5)
                victim.kill()
                damage()
                damaged = contents(data / "shard-1")
                victim.start()
                eventually(lambda: victim.check() or 'msg="ready' in victim.log, "it to be ready")
                wait_healed(hosts)
                eventually(lambda: list(map(contents, evidence(data / "shard-1"))) == [damaged],
                           "only the newest damaged files to be kept")
        finally:
            done.set()
        visiting.result()

    for other in hosts.hosts[1:]:
        other.stop()
    assert_all_lead(api, hosts.links)


def test_a_primary_that_reads_damage_hands_over_and_heals(hosts):
    api, victim = hosts.api_at(hosts.add_gateway()), hosts.home
    # Its restart as a replica has turned its log into tables, which it has not read yet.
    assert hosts.primary(*SHARD) is victim
    for table in (victim.data / "shard-1/db").glob("*.sst"):
        scramble(table, 0.1)

    assert_all_lead(api, hosts.links)
    eventually(lambda: evidence(victim.data / "shard-1"), "it to load a copy")
    wait_healed(hosts)
    assert hosts.primary(*SHARD) is not victim
    hosts.links.append(api.create())
    for other in hosts.hosts[1:]:
        other.stop()
    assert_all_lead(api, hosts.links)
    victim.stop()
    Cli(hosts.sandbox.directory).run("check", "--data", victim.data)


def test_without_a_healthy_copy_nothing_is_lost_and_the_remedy_is_given(hosts):
    api = hosts.api_at(hosts.add_gateway())
    hosts.links += create_all(api, [{}] * 5)
    hosts.kill_hosts()
    for host in hosts.hosts:
        (host.data / "shard-1/replica").write_text("rot")
    damaged, epoch = contents(hosts.home.data / "shard-1"), hosts.epochs()[SHARD]
    hosts.start(wait=False)

    [kept] = eventually(lambda: "move the files in" in hosts.home.log
                        and evidence(hosts.home.data / "shard-1"), "the remedy")
    eventually(lambda: sum("--recover-epoch" in (each["problem"] or "")
                           for each in hosts.groups()[SHARD]["replicas"]) == 3,
               "the status to give it")
    throughout(3 * FAILOVER_S, lambda: hosts.epochs()[SHARD] == epoch)
    assert api.visit(hosts.links[0]["short_code"]).status == 503 and contents(kept) == damaged

    hosts.kill_hosts()
    shutil.rmtree(kept.parent / "db")
    for path in kept.iterdir():
        path.rename(kept.parent / path.name)
    hosts.home.start(recover_epoch=1000)
    eventually(lambda: api.visit(hosts.links[-1]["short_code"]).status != 503, "a new primary")
    assert_all_lead(api, hosts.links)

    # Now it is the only one in sync.
    hosts.home.kill()
    scramble(largest_file(kept.parent / "db", "MANIFEST-*"))
    damaged = contents(kept.parent)
    refusal = hosts.home.refusal()
    assert "No other replica is in sync" in refusal and "--last-replica" in refusal
    assert "--salvage" not in refusal
    assert contents(kept.parent) == damaged
