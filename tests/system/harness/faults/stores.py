"""Comparing the databases of stopped replicas, row by row."""
import subprocess
import time

from ..polling import WAIT_LIMIT_S
from ..process import BINARY, clean_environment

CHANGE = b"c".hex()
RECEIPT_PERIOD_S = 120


class Store:
    def __init__(self, directory):
        self.directory = directory
        self.rows = {"records": {}, "derived": {}, "log": {}, "receipts": {}}
        dump = subprocess.run([BINARY.with_name("dump-store"), directory], text=True, check=True,
                              stdout=subprocess.PIPE, env=clean_environment(), timeout=WAIT_LIMIT_S)
        for line in dump.stdout.splitlines():
            family, key, value = line.split(",")
            self.rows[family][key] = value
        self.changes = [key for key in self.rows["log"] if key.startswith(CHANGE)]


def end_together(stores):
    return len({store.changes[-1] for store in stores}) == 1


def differences(stores):
    """Each replica trims its own log and receipts, so only what all must still have is compared."""
    period = int(time.time() // RECEIPT_PERIOD_S)
    first_keys = {"log": max(store.changes[0] for store in stores),
                  "receipts": (b"r" + period.to_bytes(4, "big")).hex()}
    one, *others = stores
    for other in others:
        for family, rows in one.rows.items():
            keys = sorted({key for key, _ in rows.items() ^ other.rows[family].items()
                           if key >= first_keys.get(family, "")})
            if keys:
                yield (f"{len(keys)} rows of {family} differ between {one.directory} and "
                       f"{other.directory}, such as {keys[0]}")
