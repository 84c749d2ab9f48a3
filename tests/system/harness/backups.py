"""Taking backups, restoring them, and damaging files."""
from .cli import Cli
from .deployment import Serve


def back_up(deployment, *flags, status=0):
    """Adds a backup to `backups` in the sandbox."""
    return Cli.of(deployment).run("backup", deployment.sandbox.directory / "backups", *flags,
                                  status=status)


def restored(sandbox, *flags, name="restored", **settings):
    """A running serve, made from `backups` in the sandbox."""
    Cli(sandbox.directory).run("restore", "backups", "--data", name, *flags)
    return Serve(sandbox, data=sandbox.directory / name, **settings).start()


def largest(paths):
    return max(paths, key=lambda path: path.stat().st_size)


def flip_a_byte(path):
    """Near the start, where a table has its rows."""
    content = bytearray(path.read_bytes())
    content[min(100, len(content) // 2)] ^= 0xFF
    path.write_bytes(content)
