"""A disk that can really be filled, one whose writes fail, and damaged files."""
import contextlib
import errno
import os
import subprocess
from pathlib import Path

import pytest

from .process import BINARY


class SmallDisk:
    def __init__(self, path):
        self.path = path
        self._ballast = path / "ballast"

    def fill(self, spare_mb=0):
        """Takes all the room that is left, to the last block, or all but `spare_mb`."""
        if spare_mb:
            room = os.statvfs(self.path)
            with open(self._ballast, "ab") as ballast:
                os.posix_fallocate(ballast.fileno(), ballast.tell(),
                                   room.f_bavail * room.f_frsize - (spare_mb << 20))
            return
        with open(self._ballast, "ab", buffering=0) as ballast, pytest.raises(OSError) as caught:
            while True:
                ballast.write(bytes(1 << 20))
        assert caught.value.errno == errno.ENOSPC

    def make_room(self):
        self._ballast.unlink()


def largest_file(directory, *patterns):
    return max((path for pattern in patterns for path in directory.glob(pattern)),
               key=lambda path: path.stat().st_size)


def scramble(path, place=0.5):
    """Inverts a few bytes in place, at that fraction of its length."""
    with open(path, "r+b") as file:
        at = int(path.stat().st_size * place)
        file.seek(at)
        original = file.read(4)
        file.seek(at)
        file.write(bytes(byte ^ 0xFF for byte in original))


class FailingDisk:
    """Make it before the process starts."""

    def __init__(self, sandbox, process):
        self._flag = sandbox.directory / f"{process.name}.fails"
        process.environment |= {
            "LD_PRELOAD": str(BINARY.with_name("libfailing-disk.so")),
            "DISK_FAILS": str(self._flag),
            "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"}

    @contextlib.contextmanager
    def failing(self):
        self._flag.touch()
        yield
        self._flag.unlink()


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
