"""A directory with the processes and ports that belong to it."""
import contextlib
import shutil
import socket

from .process import Process, in_stopping_order

LOG_TAIL_CHARACTERS = 8000


class Sandbox:
    """A context manager. Leaving it stops every process and fails if one ended badly."""

    current = []  # the sandboxes that are open, for reports of failures

    def __init__(self, directory):
        self.directory = directory
        self.processes = []
        self.cleanups = contextlib.ExitStack()  # run once the processes have stopped
        self._reservations = []

    def __enter__(self):
        Sandbox.current.append(self)
        return self

    def __exit__(self, *_):
        Sandbox.current.remove(self)
        failures = []

        def close(process):
            try:
                process.close()
            except (AssertionError, RuntimeError) as error:
                failures.append(f"{error}\n{process.whole_log[-LOG_TAIL_CHARACTERS:]}")

        in_stopping_order(self.processes, close)
        self.cleanups.close()
        for reservation in self._reservations:
            reservation.close()
        assert not failures, "\n".join(failures)
        for database in list(self.directory.glob("**/db")):  # large; the logs stay
            shutil.rmtree(database, ignore_errors=True)

    def port(self):
        """A loopback port that stays ours, also while nothing listens on it.

        The kernel hands no bound port to anyone else, yet lets a server with SO_REUSEADDR listen on
        it as long as our socket does not.
        """
        reservation = socket.socket()
        reservation.bind(("127.0.0.1", 0))
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservations.append(reservation)
        return reservation.getsockname()[1]

    def endpoint(self):
        return f"tcp://127.0.0.1:{self.port()}"

    def process(self, command, **settings):
        """A process that is not yet started. It never falls back on a default address."""
        count = sum(process.command == command for process in self.processes)
        name = f"{command}-{count + 1}"
        settings.setdefault("data", self.directory / name)
        if command in ("serve", "gateway"):
            settings["listen"] = settings.get("listen") or f"127.0.0.1:{self.port()}"
            # Nothing listens there, so that no test can reach the system's resolver.
            settings["dns_resolver"] = settings.get("dns_resolver") or f"127.0.0.1:{self.port()}"
            if settings.get("safe_browsing_key_file") and not settings.get("safe_browsing_url"):
                settings["safe_browsing_url"] = f"http://127.0.0.1:{self.port()}/"
        elif command != "checker":
            settings["bind"] = settings.get("bind") or self.endpoint()
        if command not in ("serve", "directory") and not settings.get("etcd"):
            settings["join"] = settings.get("join") or self.endpoint()
        self.processes.append(Process(name, command, settings, self.directory))
        return self.processes[-1]

    def check(self):
        for process in self.processes:
            process.check()

    def logs(self):
        return [(process.name, process.whole_log[-LOG_TAIL_CHARACTERS:])
                for process in self.processes]
