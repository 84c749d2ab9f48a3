"""Host names under .test, whose addresses and lookup times a test sets. No DNS query is sent."""
import os

from .process import BINARY


class Names:
    def __init__(self, sandbox):
        self._folder = sandbox.directory / "names"
        self._folder.mkdir()

    def serve(self, process):
        """From the process's next start."""
        process.environment |= {
            "LD_PRELOAD": str(BINARY.with_name("libslow-names.so")),
            "SLOW_NAMES": str(self._folder),
            "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"}
        return process

    def set(self, name, address, delay_s=0):
        """Without an address, a lookup fails after the delay."""
        draft = self._folder / "draft"
        draft.write_text(f"{int(delay_s * 1000)} {address or ''}".strip())
        draft.rename(self._folder / name)
