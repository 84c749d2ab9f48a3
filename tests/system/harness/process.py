"""One shortwire process, through all its restarts."""
import contextlib
import functools
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .polling import WAIT_LIMIT_S, eventually

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("SHORTWIRE_BINARY", ROOT / "build" / "shortwire")).resolve()
COMMANDS = ["serve", "gateway", "shard", "allocator", "analytics", "directory", "checker"]
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


def clean_environment():
    """Ours, without what would change a setting or send a request through a proxy."""
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith("SHORTWIRE_") and not name.lower().endswith("_proxy")}
    environment.pop("NOTIFY_SOCKET", None)
    environment.setdefault("UBSAN_OPTIONS", "print_stacktrace=1")
    return environment


def as_flags(settings):
    """{"cache_mb": 0} as ["--cache-mb", "0"]. A list repeats the flag, and None leaves it out."""
    flags = []
    for name, values in settings.items():
        for value in values if isinstance(values, list) else [values]:
            if value is not None:
                flags += ["--" + name.replace("_", "-"), str(value)]
    return flags


def output_of(*arguments):
    """What a command that starts no service prints, such as `--help`."""
    return subprocess.run([BINARY, *arguments], env=clean_environment(), check=True, text=True,
                          stdout=subprocess.PIPE, timeout=WAIT_LIMIT_S).stdout


@functools.cache
def settings_of(command):
    """The names of the settings that a command's help lists."""
    flags = re.findall(r"^\s+--([a-z][a-z0-9-]*)", output_of(command, "--help"), re.MULTILINE)
    return frozenset(flag.replace("-", "_") for flag in flags)


def read_identity(directory):
    lines = (directory / "identity").read_text().splitlines()
    return dict(line.split(" = ", 1) for line in lines if " = " in line)


def in_stopping_order(processes, action):
    """All gateways at once, while they can still reach the actors, and then all the others."""
    with ThreadPoolExecutor(len(processes) + 1) as pool:
        list(pool.map(action, [each for each in processes if each.command == "gateway"]))
        list(pool.map(action, [each for each in processes if each.command != "gateway"]))


class Process:
    """Made by Sandbox.process. Its public attributes apply at each start."""

    def __init__(self, name, command, settings, directory):
        self.name = name
        self.command = command
        self.settings = settings
        self.binary = BINARY
        self.arguments = []
        self.environment = {}
        self.wrapper = []  # a command that executes the rest of its arguments
        self._directory = directory
        self._stdout_path = directory / f"{name}.out"
        self._log_path = directory / f"{name}.log"
        self._log_start = 0
        self._child = None

    @property
    def pid(self):
        return self._child.pid

    @property
    def running(self):
        return self._child is not None and self._child.poll() is None

    @property
    def data(self):
        return Path(self.settings["data"])

    @property
    def member(self):
        """The member id of a single role."""
        return int(read_identity(self.data)["member"], 16)

    @property
    def endpoint(self):
        return self.settings["bind"]

    @property
    def port(self):
        """The HTTP port."""
        return int(self.settings["listen"].rpartition(":")[2])

    @property
    def tcp_sockets(self):
        """Its rows of /proc/net/tcp, as lists of fields."""
        own = set()
        for path in Path(f"/proc/{self.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                own.add(os.readlink(path))
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        return [row for row in rows if f"socket:[{row[9]}]" in own]

    @property
    def stdout(self):
        """What it printed since the last start."""
        return self._stdout_path.read_text(errors="replace")

    @property
    def log(self):
        """Its standard error since the last start."""
        return self._log_path.read_bytes()[self._log_start:].decode(errors="replace")

    @property
    def whole_log(self):
        return self._log_path.read_text(errors="replace") if self._log_path.exists() else ""

    def start(self, **changes):
        """Does not wait for readiness. `changes` to the settings last."""
        assert self._child is None, f"{self.name} was started already"
        self.settings.update(changes)
        command = [*self.wrapper, self.binary, self.command, *as_flags(self.settings),
                   *self.arguments]
        with open(self._stdout_path, "wb") as stdout, open(self._log_path, "ab") as log:
            self._log_start = log.tell()
            self._child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=log, cwd=self._directory,
                env=clean_environment() | self.environment)
        return self

    def signal(self, number):
        self.check()
        self._child.send_signal(number)

    def wait(self, timeout=WAIT_LIMIT_S):
        """Waits for an exit that the test expects, and returns the exit status."""
        child, self._child = self._child, None
        try:
            return child.wait(timeout)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
            raise AssertionError(f"{self.name} did not exit within {timeout} s") from None

    def refusal(self, status=1):
        """Starts it, requires it to exit with `status`, and returns the cause that it gives."""
        assert self.start().wait() == status, self.log
        assert "shortwire: " in self.log, self.log
        return self.log.partition("shortwire: ")[2]

    def stop(self):
        """SIGTERM, which must give exit status 0."""
        # In this order: a later SIGCONT can cancel the stop that LeakSanitizer awaits at the exit.
        self.resume()
        self.signal(signal.SIGTERM)
        status = self.wait()
        assert status == 0, f"{self.name} exited with {status} after SIGTERM"

    def kill(self):
        self.signal(signal.SIGKILL)
        self.wait()

    def restart(self, **changes):
        self.stop()
        return self.start(**changes)

    def pause(self):
        """SIGSTOP. Returns once every thread has stopped."""
        self.signal(signal.SIGSTOP)
        eventually(lambda: os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WNOHANG),
                   f"{self.name} to pause")

    def resume(self):
        self.signal(signal.SIGCONT)

    def check(self):
        """Fails if it has died unasked. Not an AssertionError, so that no polling goes on."""
        if self._child is not None and not self.running:
            raise RuntimeError(f"{self.name} died with status {self.wait()}:\n{self.log[-3000:]}")

    def close(self):
        """Stops it if it runs, and fails if any of its runs left a sanitizer's report."""
        if self._child is not None:
            self.stop()
        assert not SANITIZER_REPORT.search(self.whole_log), f"sanitizer report from {self.name}"
