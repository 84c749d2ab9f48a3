"""The web app of one deployment, in a browser."""
from .accounts import json_of
from .browser import Browser
from .polling import eventually

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 Safari/604.1"
CHART = """const {labels, datasets} = Chart.getChart(document.querySelector('canvas')).data;
           return Object.fromEntries(labels.map((label, at) => [label, datasets[0].data[at]]));"""


class App(Browser):
    """`refusals` are the statuses of the failed requests that a test means to cause."""

    def __init__(self, deployment, **browser):
        super().__init__(deployment.sandbox.directory, **browser)
        self.deployment = deployment
        self.operator = deployment.api
        self.base = f"http://127.0.0.1:{deployment.gateway.port}"
        self.refusals = set()

    def sign_in(self, api):
        """With a one-time link, as `serve` prints it."""
        token = json_of(api.post("/api/v1/sessions/links"), 201)["token"]
        self.run("document.querySelector('.account')?.remove()")  # the earlier session's
        self.driver.get(f"{self.base}/-/app/#/sign-in?token={token}")
        eventually(lambda: self.text(".account"), "the sign-in")
        self.settle()

    def travel_to(self, zone):
        self.emulate(zone=zone)
        self.driver.refresh()
        self.settle()

    def drop(self, text, encoding="utf-8"):
        self.run("""const dataTransfer = new DataTransfer();
                    dataTransfer.items.add(new File([new Uint8Array(arguments[1])], 'old.csv'));
                    arguments[0].dispatchEvent(new DragEvent('drop', {dataTransfer}));""",
                 self.find(".drop"), list(text.encode(encoding)))

    def clicks_in_chart(self):
        return {label: clicks for label, clicks in self.run(CHART).items() if clicks}
