"""An etcd cluster of a test's own, on loopback."""
import shutil
import subprocess

from .api import Api
from .polling import PATIENCE_S, eventually
from .process import clean_environment


class Etcd:
    """`flags` are added to each member's. The sandbox stops it."""

    def __init__(self, sandbox, size=1, scheme="http", flags=()):
        self.directory = sandbox.directory / "etcd"
        self.ports = [sandbox.port() for _ in range(size)]
        self.urls = [f"{scheme}://127.0.0.1:{port}" for port in self.ports]
        self._peers = [f"http://127.0.0.1:{sandbox.port()}" for _ in range(size)]
        self._flags = flags
        self._children = {}
        sandbox.cleanups.callback(self.wipe)

    @property
    def url(self):
        return ",".join(self.urls)

    def _command(self, number):
        url, peer = self.urls[number], self._peers[number]
        cluster = ",".join(f"m{each}={url}" for each, url in enumerate(self._peers))
        return ["etcd", f"--name=m{number}", f"--data-dir={self.directory / str(number)}",
                f"--listen-client-urls={url}", f"--advertise-client-urls={url}",
                f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
                f"--initial-cluster={cluster}", "--heartbeat-interval=50",
                "--election-timeout=500", *self._flags]

    def start(self):
        """Starts the members that do not run. Shortwire waits for them by itself."""
        for number in set(range(len(self.urls))) - self._children.keys():
            with open(self.directory.with_name(f"etcd-{number}.log"), "ab") as log:
                self._children[number] = subprocess.Popen(
                    self._command(number), stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                    env=clean_environment())
        return self

    def leader(self):
        def leaders():
            statuses = {number: Api(self.ports[number]).post("/v3/maintenance/status", json={}).json
                        for number in self._children}
            return [number for number, status in statuses.items()
                    if status.get("leader", 0) == status.get("header", {}).get("member_id")]
        return eventually(leaders, "etcd to have a leader")[0]

    def kill(self, *numbers):
        """Those members, or all."""
        for number in numbers or list(self._children):
            child = self._children.pop(number)
            child.kill()
            child.wait(PATIENCE_S)

    def wipe(self):
        self.kill()
        shutil.rmtree(self.directory, ignore_errors=True)
