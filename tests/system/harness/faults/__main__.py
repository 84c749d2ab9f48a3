"""One run. It is a process of its own, so that it can have a network of its own."""
import argparse
import dataclasses
import json
import random
import sys
import time
from collections import Counter
from pathlib import Path

from ..disks import small_disk
from ..machines import Loopback, Namespace
from ..sandbox import Sandbox
from .clients import Clients
from .cluster import MAIN, Cluster
from .history import DONE
from .schedule import schedule
from .verdict import broken_guarantees

DISK_MB = 256


def inflict(cluster, clients, fault, dice):
    if fault.is_in_move:
        cluster.await_move()
    else:
        cluster.await_no_move()
    # Seeded apart, as the number of groups depends on timing.
    dice = cluster.dice = random.Random(dice.random())
    hold_s = cluster.failover_s * dice.uniform(*(0, 1.3) if dice.random() < 0.3 else (1.3, 2.5))
    awaits_writes = dice.random() < 0.6
    group = dice.choice([group for group in cluster.groups if group[0] == fault.role])
    victim = cluster.replica(group, fault.is_primary, dice)
    with fault.strike(cluster, victim) as writes_go_on:
        print(f"{time.strftime('%T')} {fault}: {victim.name}, {hold_s:.1f} s", flush=True)
        time.sleep(hold_s)
        if writes_go_on and awaits_writes:
            clients.await_progress()
    cluster.wait_whole()
    clients.await_progress()


def make_disk(sandbox, number):
    mount_point = sandbox.directory / f"disk-{number}"
    mount_point.mkdir()
    return sandbox.cleanups.enter_context(small_disk(mount_point, DISK_MB))


def run(options, sandbox):
    machines = Namespace.several(sandbox, 3) if options.namespaces else [Loopback(sandbox)] * 3
    disks = [make_disk(sandbox, number) for number in range(3) if options.namespaces]
    cluster = Cluster(sandbox, machines, disks, options.shape, options.failover_ms)
    cluster.start()
    cluster.wait_whole()
    allocators = ([each.endpoint for each in cluster.groups["allocator", "main"]],
                  int(cluster.status()["allocator"]["id"], 16))
    clients = Clients(cluster.gateways, cluster.key, options.seed, options.pause_ms / 1000,
                      allocators, cluster.secret.encode())
    dice = random.Random(options.seed)
    try:
        with clients:
            clients.await_progress()
            for fault in schedule(dice, options.faults, options.namespaces):
                inflict(cluster, clients, fault, dice)
        cluster.await_no_move()
        broken = broken_guarantees(clients, cluster.api, cluster.steady)
    finally:
        with open(sandbox.directory / "history.ndjson", "w") as file:
            file.writelines(json.dumps(dataclasses.asdict(each)) + "\n" for each in clients.history)
    if broken:
        sys.exit("\n".join(broken[:40]))
    rosters, switches = cluster.etcd.rosters(), cluster.status()["epoch"] - 1
    cluster.stop_and_compare(list(cluster.groups))
    done = Counter(each.kind for each in clients.history if each.outcome == DONE)
    print(f"{options.faults} faults broke no guarantee: {len(clients.history)} operations; "
          f"succeeded: {dict(done)}; {sum(rosters[group]['epoch'] for group in MAIN)} epochs; "
          f"{switches} slot moves; {cluster.rows_compared} rows equal on three replicas")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--shape", choices=["serve", "roles"], required=True)
    parser.add_argument("--namespaces", action="store_true", help="for partitions and full disks")
    for name in "faults", "seed", "failover-ms", "pause-ms":
        parser.add_argument(f"--{name}", type=int, required=True)
    options = parser.parse_args()
    with Sandbox(options.directory) as sandbox:
        run(options, sandbox)


main()
