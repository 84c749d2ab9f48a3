"""Power cuts: a process is killed, and each of its files loses what was written since its last
sync. Making, renaming and deleting files count as safe at once."""
import os
import signal

from .process import BINARY


def _ledger(process):
    return process.data.with_suffix(".ledger")


def note_syncs(process):
    """Call it before the process first starts."""
    _ledger(process).mkdir()
    process.environment |= {
        "LD_PRELOAD": str(BINARY.with_name("libsync-ledger.so")),
        "SYNC_LEDGER": str(_ledger(process)),
        "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"}


def remove_log_syncs(process):
    """From its next start, it behaves as if it never synced a write-ahead log."""
    process.environment["SYNC_DROPPED"] = ".log"


def cut_power(*processes):
    for process in processes:
        process.signal(signal.SIGKILL)
    for process in processes:
        process.wait()
        notes = (_ledger(process) / "lengths").read_text().splitlines()
        synced = dict(map(int, line.split()) for line in notes)
        for path in process.data.rglob("*"):
            if path.is_file():
                os.truncate(path, min(path.stat().st_size, synced.get(path.stat().st_ino, 0)))


def lose_markers(process):
    """The markers of how far each store had come are overwritten without a sync. cut_power keeps
    their newest content, and this is the other extreme."""
    for path in [*process.data.rglob("SYNCED"), *process.data.glob("synced/*")]:
        path.unlink()
