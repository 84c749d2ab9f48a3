"""An etcd cluster of a test's own."""
import base64
import contextlib
import json
import shutil
import signal
import subprocess
import urllib.request

from .machines import Loopback
from .polling import WAIT_LIMIT_S, eventually
from .process import clean_environment

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Etcd:
    """A member on each of `machines`, with these `flags` too. The sandbox stops it."""

    def __init__(self, sandbox, machines=None, scheme="http", flags=()):
        self.directory = sandbox.directory / "etcd"
        self._machines = machines or [Loopback(sandbox)]
        self.ports = [machine.port() for machine in self._machines]
        self.urls = [f"{scheme}://{machine.address}:{port}"
                     for machine, port in zip(self._machines, self.ports)]
        self._peers = [f"http://{machine.address}:{machine.port()}" for machine in self._machines]
        self._flags = flags
        self._children = {}
        self._headers = {}
        sandbox.cleanups.callback(self.wipe)

    @property
    def url(self):
        return ",".join(self.urls)

    def _command(self, number):
        url, peer = self.urls[number], self._peers[number]
        cluster = ",".join(f"m{each}={url}" for each, url in enumerate(self._peers))
        return [*self._machines[number].wrapper, "etcd", f"--name=m{number}",
                f"--data-dir={self.directory / str(number)}",
                f"--listen-client-urls={url}", f"--advertise-client-urls={url}",
                f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
                f"--initial-cluster={cluster}", "--heartbeat-interval=100",
                "--election-timeout=500", "--pre-vote", *self._flags]

    def start(self):
        """Starts the members that do not run. Shortwire waits for them by itself."""
        for number in set(range(len(self.urls))) - self._children.keys():
            with open(self.directory.with_name(f"etcd-{number}.log"), "ab") as log:
                self._children[number] = subprocess.Popen(
                    self._command(number), stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                    env=clean_environment())
        return self

    def _ask_any(self, method, body, timeout=1):
        def answer():
            for number in self._children:
                request = urllib.request.Request(f"{self.urls[number]}/v3/{method}",
                                                 json.dumps(body).encode(), self._headers)
                try:
                    with DIRECT.open(request, timeout=timeout) as reply:
                        return json.load(reply)
                except OSError:
                    continue
        return eventually(answer, "etcd to answer")

    def leader(self):
        def leaders():
            leader = self._ask_any("maintenance/status", {}).get("leader")
            return [int(member["name"][1:])
                    for member in self._ask_any("cluster/member/list", {})["members"]
                    if member["ID"] == leader and "name" in member]
        return eventually(leaders, "etcd to have a leader")[0]

    def rosters(self):
        """By role and group."""
        everything = base64.b64encode(b"\0").decode()
        entries = self._ask_any("kv/range", {"key": everything, "range_end": everything})
        rosters = [json.loads(base64.b64decode(each["value"])) for each in entries.get("kvs", [])]
        return {(roster["role"], roster["group"]): roster for roster in rosters}

    def _administer(self, method, **body):
        return self._ask_any(f"auth/{method}", body, WAIT_LIMIT_S)

    def require_passwords(self, users):
        """Turns authentication on. `users` has each name's password, and the prefix it may use."""
        for name, (password, prefix) in (users | {"root": ("root", "/")}).items():
            key, end = (base64.b64encode(each.encode()).decode()
                        for each in (prefix, prefix[:-1] + chr(ord(prefix[-1]) + 1)))
            self._administer("user/add", name=name, password=password)
            self._administer("role/add", name=name)
            self._administer("role/grant", name=name,
                             perm={"permType": "READWRITE", "key": key, "range_end": end})
            self._administer("user/grant", user=name, role=name)
        self._administer("enable")

    def change_password(self, name, password):
        token = self._administer("authenticate", name="root", password="root")["token"]
        self._headers = {"Authorization": token}
        self._administer("user/changepw", name=name, password=password)

    @contextlib.contextmanager
    def paused(self):
        for child in self._children.values():
            child.send_signal(signal.SIGSTOP)
        yield
        for child in self._children.values():
            child.send_signal(signal.SIGCONT)

    def backlog(self):
        """How many clients wait for the first member to accept them."""
        with open("/proc/net/tcp") as table:
            rows = [line.split() for line in table]
        return sum(int(row[4].partition(":")[2], 16) for row in rows
                   if row[1].endswith(f":{self.ports[0]:04X}") and row[3] == "0A")

    def kill(self, *numbers):
        """Those members, or all."""
        for number in numbers or list(self._children):
            child = self._children.pop(number)
            child.kill()
            child.wait(WAIT_LIMIT_S)

    def wipe(self):
        self.kill()
        shutil.rmtree(self.directory, ignore_errors=True)
