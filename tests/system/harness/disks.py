"""A disk that can really be filled."""
import contextlib
import errno
import subprocess
from pathlib import Path

import pytest


class SmallDisk:
    def __init__(self, path):
        self.path = path
        self._ballast = path / "ballast"

    def fill(self):
        """Takes all the room that is left, to the last block."""
        with open(self._ballast, "ab", buffering=0) as ballast, pytest.raises(OSError) as caught:
            while True:
                ballast.write(bytes(1 << 20))
        assert caught.value.errno == errno.ENOSPC

    def make_room(self):
        self._ballast.unlink()


@contextlib.contextmanager
def small_disk(mount_point, megabytes):
    """A tmpfs, or a skip. It is mounted in a child's own namespace and reached through /proc, so
    it needs no root and cannot outlive the test."""
    script = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && echo mounted && read -r _'
    with subprocess.Popen(["unshare", "--map-root-user", "--mount", "sh", "-c", script,
                           mount_point], text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as holder:
        if (answer := holder.stdout.readline().strip()) != "mounted":
            pytest.skip(f"mounting a tmpfs is not permitted here: {answer}")
        yield SmallDisk(Path(f"/proc/{holder.pid}/root{mount_point}"))
