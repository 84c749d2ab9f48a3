"""A loopback stand-in for Safe Browsing's Lookup API, version 4."""
import json
import threading

from .cli import StandIn

PATH, KEY, MAX_URLS = "/v4/threatMatches:find", "a-test-key", 500


def _error(status, message):
    return status, {}, json.dumps({"error": {"code": status, "message": message}}).encode()


class SafeBrowsing(StandIn):
    """A context manager. Start a gateway with `settings`, which aim it here.

    `threats` maps URLs to threat types. `faults` are the (status, body) of the next replies.
    Requests hang while `is_answering` is clear. `batches` has the URLs of each sound request.
    """

    class Handler(StandIn.Handler):
        do_POST = StandIn.Handler.do_GET

    def __init__(self, sandbox):
        super().__init__(self._answer)
        self.threats, self.faults, self.batches, self.refusals = {}, [], [], []
        self.is_answering = threading.Event()
        self.is_answering.set()
        key_file = sandbox.directory / "safe-browsing.key"
        key_file.write_text(KEY + "\n")
        self.settings = {"safe_browsing_key_file": key_file, "safe_browsing_url": self.url + PATH,
                         "safe_browsing_interval_ms": 10, "safe_browsing_back_off_ms": 100}

    def __exit__(self, *_):
        self.is_answering.set()
        super().__exit__()
        assert not self.refusals, self.refusals

    def handle_error(self, *_):
        """A gateway that stops hangs up on its request."""

    @property
    def urls(self):
        return [url for batch in self.batches for url in batch]

    def _refuse(self, message):
        self.refusals.append(message)
        return _error(400, message)

    def _answer(self, request):
        self.is_answering.wait()
        if self.faults:
            status, body = self.faults.pop(0)
            return status, {}, body
        if request.path != f"{PATH}?key={KEY}" or request.command != "POST":
            return self._refuse(f"{request.command} {request.path}")
        wanted = json.loads(request.body)["threatInfo"]
        urls = [entry["url"] for entry in wanted["threatEntries"]]
        if not 0 < len(urls) <= MAX_URLS or wanted["threatEntryTypes"] != ["URL"]:
            return self._refuse(f"{len(urls)} entries of {wanted['threatEntryTypes']}")
        self.batches.append(urls)
        matches = [{"threatType": self.threats[url], "platformType": "ANY_PLATFORM",
                    "threat": {"url": url}, "threatEntryType": "URL", "cacheDuration": "300s"}
                   for url in urls if self.threats.get(url) in wanted["threatTypes"]]
        return 200, {}, json.dumps({"matches": matches} if matches else {}).encode()
