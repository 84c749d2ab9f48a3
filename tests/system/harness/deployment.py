"""A whole deployment, in either shape. Keyword arguments are settings: `cache_mb=0`."""
import contextlib
import shutil

from .api import Api
from .polling import eventually
from .process import Process, in_stopping_order, settings_of
from .wire import Wire


class Deployment:
    """What both shapes have. `home` is the process with the directory in it."""

    def __init__(self, sandbox, command, settings):
        self.sandbox = sandbox
        self.settings = settings
        self.processes = []
        self.home = self._process(command, {})

    def _process(self, command, own_settings):
        shared = {name: value for name, value in self.settings.items()
                  if name in settings_of(command) and (name != "bind" or not self.processes)}
        self.processes.append(self.sandbox.process(command, **shared | own_settings))
        return self.processes[-1]

    def add(self, role, **settings):
        """One more process that joins this deployment, not yet started."""
        joining = {"join": self.home.endpoint, "secret_file": self.secret_file}
        return self._process(role, joining | settings)

    def add_gateway(self, **settings):
        """Starts one more gateway and waits until it is ready."""
        gateway = self.add("gateway", **settings).start()
        self.wait_ready(gateway)
        return gateway

    @property
    def gateways(self):
        """The processes that serve HTTP."""
        return [process for process in self.processes if "listen" in process.settings]

    @property
    def gateway(self):
        return self.gateways[0]

    @property
    def secret_file(self):
        return self.home.settings.get("secret_file", self.home.data / "cluster.secret")

    @property
    def admin_key_file(self):
        return self.home.settings.get("admin_key_file", self.home.data / "admin.key")

    @property
    def admin_key(self):
        return self.admin_key_file.read_text().strip()

    @property
    def api(self):
        """The operator at the first gateway."""
        return self.api_at(self.gateway)

    def api_at(self, gateway):
        return Api(gateway.port, self.admin_key)

    @property
    def guest(self):
        return Api(self.gateway.port)

    def wire(self, endpoint=None, **socket_options):
        """A ZeroMQ client with the deployment's secret; at the directory unless told."""
        return Wire(endpoint or self.home.endpoint, self.secret_file.read_bytes(), **socket_options)

    def start(self, wait=True):
        """Starts whatever does not run, and waits until all of it works."""
        for process in self.processes:
            if not process.running:
                process.start()
        return self.wait_ready() if wait else self

    def wait_ready(self, *gateways):
        """Waits until these gateways, or all, are ready and reach every actor."""
        def is_ready(gateway):
            self.sandbox.check()
            if Api(gateway.port).get("/readyz").status != 200:
                return False
            metrics = self.api_at(gateway).metrics()
            return (all(metrics.values("member_up"))
                    and len({labels["role"] for labels, _ in metrics.series("member_up")}) == 4)

        for gateway in gateways or self.gateways:
            eventually(lambda: is_ready(gateway), f"{gateway.name} to be ready")
        return self

    def stop(self):
        self.sandbox.check()
        in_stopping_order([each for each in self.processes if each.running], Process.stop)

    def kill(self):
        self.sandbox.check()
        for process in self.processes:
            if process.running:
                process.kill()

    def restart(self):
        self.stop()
        return self.start()

    def shard_holder(self):
        """The process with the first shard in it."""
        return next(process for process in self.processes if process.command in ("serve", "shard"))

    @contextlib.contextmanager
    def rolled_back(self):
        """Undoes what the block does to the data. The deployment is stopped before and after."""
        copies = {process.data: process.data.with_suffix(".copy") for process in self.processes}
        for data, copy in copies.items():
            shutil.copytree(data, copy)
        yield
        self.stop()
        for data, copy in copies.items():
            shutil.rmtree(data)
            copy.rename(data)


class Serve(Deployment):
    """`shortwire serve`, with a --bind if `exposed`. Further gateways are processes that join."""

    def __init__(self, sandbox, shards=2, gateways=1, exposed=False, **settings):
        if exposed or gateways > 1:
            settings.setdefault("bind", sandbox.endpoint())
        super().__init__(sandbox, "serve", {"shards": shards} | settings)
        assert settings.keys() <= settings_of("serve"), "serve lacks one of these settings"
        for _ in range(gateways - 1):
            self.add("gateway")


class Split(Deployment):
    """A process for each role. Each gets those of the settings that its command takes."""

    def __init__(self, sandbox, shards=2, gateways=1, exposed=True, **settings):
        """`exposed` is taken for symmetry with Serve: separate processes always are."""
        super().__init__(sandbox, "directory", {"shards": shards} | settings)
        assert settings.keys() <= settings_of("serve"), "no role has one of these settings"
        self.directory = self.home
        self.allocator = self.add("allocator")
        self.analytics = self.add("analytics")
        self.shards = [self.add("shard") for _ in range(shards)]
        for _ in range(gateways):
            self.add("gateway")

    def codes_on(self, shard, candidates):
        """Those of the codes that this shard owns. The directory must be up."""
        with self.wire() as wire:
            cluster = wire.cluster()
        member = shard.member
        return (code for code in candidates if cluster.owner(code)["id"] == member)
