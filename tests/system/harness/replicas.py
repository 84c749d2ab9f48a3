"""A deployment whose roles are groups of replicas: a `serve` on each of several hosts."""
import shutil
import signal

from .accounts import json_of
from .deployment import Serve
from .etcd import Etcd
from .polling import eventually


class Hosts(Serve):
    """Starts as one plain `serve`; `grow` takes the steps that the manual gives."""

    def __init__(self, sandbox, etcd=None, **settings):
        super().__init__(sandbox, exposed=True, **{"base_url": "https://sho.rt"} | settings)
        self.etcd = etcd or Etcd(sandbox)
        self.hosts = [self.home]
        self._key = None

    @property
    def admin_key(self):
        self._key = self._key or super().admin_key
        return self._key

    def add(self, role, **settings):
        own = {"etcd": self.etcd.url, "secret_file": self.sandbox.directory / "cluster.secret"}
        return self._process(role, own | settings)

    def add_host(self, **settings):
        settings = {"bind": self.sandbox.endpoint(), "shards": None} | settings
        self.hosts.append(self.add("serve", zone=f"zone-{len(self.hosts) + 1}", **settings))
        return self.hosts[-1]

    def grow(self, size=3):
        self.etcd.start()
        if self.home.running:
            self.home.stop()
        self.home.start(etcd=self.etcd.url, zone="zone-1")
        self.wait_ready(self.home)
        shutil.copy(self.secret_file, self.sandbox.directory / "cluster.secret")
        while len(self.hosts) < size:
            self.add_host()
        for host in self.hosts[1:]:
            host.start()
        return self.wait_whole()

    def groups(self, gateway=None):
        """By role and name, as the first gateway that runs reports them."""
        gateway = gateway or next(each for each in self.gateways if each.running)
        groups = json_of(self.api_at(gateway).get("/api/v1/cluster"))["groups"]
        return {(group["role"], group["group"]): group for group in groups}

    def wait_whole(self):
        """Until each group takes writes, with all the hosts that run in sync."""
        running = {host.endpoint for host in self.hosts if host.running}

        def are_whole():
            self.sandbox.check()
            groups = [each for each in self.groups().values() if each["group"].startswith("main")]
            return len(groups) == 3 + self.settings["shards"] and all(
                group["takes_writes"] and sorted(group["in_sync"]) == sorted(running)
                and all(each["up"] for each in group["replicas"] if each["in_sync"])
                for group in groups)

        eventually(are_whole, "every group to be whole", interval=0.1)
        return self.wait_ready(*(each for each in self.gateways if each.running))

    def epochs(self):
        return {name: roster["epoch"] for name, roster in self.etcd.rosters().items()}

    def kill_hosts(self):
        """At one moment, so that none takes another out of its groups."""
        for host in self.hosts:
            host.signal(signal.SIGKILL)
        for host in self.hosts:
            host.wait()

    def primary(self, role, group="main"):
        endpoint = self.groups()[role, group]["primary"]
        return next(each for each in self.processes if each.settings.get("bind") == endpoint)
