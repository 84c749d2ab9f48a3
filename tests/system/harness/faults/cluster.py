"""Three machines with a replica of every group each, and gateways that are never struck."""
import itertools
import random
import secrets
import shutil
import signal

from ..accounts import json_of
from ..api import Api
from ..cli import Cli
from ..etcd import Etcd
from ..polling import eventually
from ..process import settings_of
from .stores import Store, differences, end_together

WAIT_LIMIT_S = 120  # a partition leaves TCP backing off, and a move that failed backs off too
MAIN = [("directory", "main"), ("allocator", "main"), ("analytics", "main"), ("shard", "main-1")]
SETTINGS = {"base_url": "https://sho.rt", "range_size": 10, "change_log_mb": 1, "workers": 32,
            "move_pause_ms": 80, "limit_misses": 0, "limit_address_creates": 0,
            "limit_key_creates": 0, "limit_tenant_creates": 0, "min_free_mb": 8,
            "scrub_every_s": 2, "scrub_mb": 64}


class Cluster:
    """`shape` is "serve" or "roles". `groups` has the processes of each (role, name).

    `disks` has a small disk for each machine, or is empty."""

    def __init__(self, sandbox, machines, disks, shape, failover_ms):
        self.sandbox, self.machines, self.failover_s = sandbox, machines, failover_ms / 1000
        self.disks, self.dice = disks, random.Random()
        self.etcd = Etcd(sandbox, machines)
        self.secret, self.key = secrets.token_hex(32), f"sw_{secrets.token_hex(24)}"
        self._settings = SETTINGS | {
            "etcd": self.etcd.url, "failover_ms": failover_ms, "actor_timeout_ms": 2 * failover_ms,
            "secret_file": sandbox.directory / "secret",
            "admin_key_file": sandbox.directory / "key"}
        self._settings["secret_file"].write_text(self.secret)
        self._settings["admin_key_file"].write_text(self.key)
        serves = self._replicas("serve", None) if shape == "serve" else []
        self.groups = {group: serves or self._replicas(*group) for group in MAIN}
        directory = self.groups[MAIN[0]][0].endpoint
        self.steady = [self._process("gateway", cache_mb=0), self._process("gateway"),
                       self._process("gateway", etcd=None, join=directory)]
        self.gateways = self.steady + serves
        self.api = Api(self.steady[0].port, self.key)
        self.rows_compared = 0
        self._extra = None  # the shard group that slots move to, and back from
        self._extra_names = (("shard", f"extra-{number}") for number in itertools.count(1))

    def _process(self, command, **settings):
        return self.sandbox.process(command, **{
            name: value for name, value in (self._settings | settings).items()
            if name in settings_of(command)})

    def _replicas(self, command, group):
        replicas = []
        for number, machine in enumerate(self.machines):
            replicas.append(self._process(
                command, group=group, zone=f"zone-{number}",
                bind=f"tcp://{machine.address}:{machine.port()}",
                listen=f"{machine.address}:{machine.http_port()}"))
            replicas[-1].wrapper = machine.wrapper
            if self.disks:
                replicas[-1].settings["data"] = self.disks[number].path / replicas[-1].name
        return replicas

    def start(self):
        """Whatever does not run, all at once."""
        self.etcd.start()
        for process in itertools.chain(*self.groups.values(), self.steady):
            if not process.running:
                process.start()

    def status(self):
        self.sandbox.check()
        return json_of(self.api.get("/api/v1/cluster"))

    def wait_whole(self):
        def is_whole():
            groups = {(each["role"], each["group"]): each for each in self.status()["groups"]}
            # A drained shard that misses a roll call is retired, and no longer listed.
            for name in self.groups.keys() - (set() if self._extra in groups else {self._extra}):
                group = groups.get(name)
                assert group and group["takes_writes"] and len(group["replicas"]) == 3 and all(
                    each["up"] and each["in_sync"] for each in group["replicas"]), (name, group)
            return True
        eventually(is_whole, "every group to be whole", WAIT_LIMIT_S, interval=0.15)

    def replica(self, group, is_primary, dice):
        roster = self.etcd.rosters()[group]
        primary = next(each for each in roster["replicas"] if each["id"] == roster["primary"])
        return dice.choice([each for each in self.groups[group]
                            if (each.endpoint == primary["endpoint"]) == is_primary])

    def can_spare_disk(self, process):
        rosters = self.etcd.rosters()
        return all(any(each["in_sync"] and each["endpoint"] != process.endpoint
                       for each in rosters[group]["replicas"])
                   for group, processes in self.groups.items() if process in processes)

    def directories_of(self, process):
        return [self._directory(group, process)
                for group, processes in self.groups.items() if process in processes]

    def _extra_shard(self, status):
        member = self.etcd.rosters()[self._extra]["member"]
        return next((shard for shard in status["shards"] if shard["id"] == member), None)

    def _add_shard(self):
        self._extra = next(self._extra_names)
        self.groups[self._extra] = self._replicas(*self._extra)
        self.start()
        eventually(lambda: self._extra in self.etcd.rosters() and self._extra_shard(self.status()),
                   "the new shard to join", WAIT_LIMIT_S, interval=0.1)
        self.wait_whole()

    def await_move(self):
        """Until slots are on their way: to a new shard group, or back from it."""
        def is_moving():
            status = self.status()
            if status["moving_slots"]:
                # Not the last one, which could be over before the fault strikes.
                return status["moves"] and status["moving_slots"] > 2 * status["moves"][0]["slots"]
            shard = self._extra and self._extra_shard(status)
            if shard and shard["state"] == "active":
                json_of(self.api.post(f"/api/v1/cluster/shards/{shard['id']}/drain"))
            elif not shard or shard["slots_to_clean"] == 0:
                if self._extra:
                    self.stop_and_compare([self._extra])
                    for process in self.groups.pop(self._extra):
                        shutil.rmtree(process.data)
                self._add_shard()
        eventually(is_moving, "slots to move", WAIT_LIMIT_S, interval=0.05)

    def await_no_move(self):
        def is_still():
            status = self.status()
            return not status["moving_slots"] and all(
                shard["slots_to_clean"] == 0 or shard["state"] == "drained"
                for shard in status["shards"])
        eventually(is_still, "the slots to settle", WAIT_LIMIT_S, interval=0.25)

    def stop_and_compare(self, groups):
        """Killed at one moment, as a primary that is asked to stop would write some more."""
        processes = {process for group in groups for process in self.groups[group]}
        for _ in range(5):
            self.wait_whole()
            for number in signal.SIGSTOP, signal.SIGKILL:
                for process in processes:
                    process.signal(number)
            for process in processes:
                process.wait()
            stores = [[Store(self._directory(group, each)) for each in self.groups[group]]
                      for group in groups]
            if all(map(end_together, stores)):
                break
            self.start()
        found = [difference for replicas in stores for difference in differences(replicas)]
        if found:
            raise RuntimeError("the replicas are not equal:\n" + "\n".join(found))
        for first, *_ in stores:
            self.rows_compared += len(first.rows["records"]) + len(first.rows["derived"])
            Cli(self.sandbox.directory).run("check", "--data", first.directory)

    @staticmethod
    def _directory(group, process):
        inside_serve = "shard-1" if group[0] == "shard" else group[0]
        return process.data / inside_serve if process.command == "serve" else process.data
