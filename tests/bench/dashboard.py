"""How long each view of the web app takes in Chromium, with all links in one tenant."""
import json
import random
import time

from harness import Serve, eventually
from harness.browser import Browser

from . import listing, machine, traffic
from .load import require, spread, timed_ms, verdict

VIEW_MS, LOADS = 1000, 5
CLICKED_SHARE, DAYS = 10, 30
# A view counts once nothing in it is loading and it shows this, which a failed load would not.
VIEWS = {"/links": ".link-row", "/links?q=needle": ".link-row", "/links?tag=rare": ".link-row",
         "/links?state=disabled": ".link-row", "/links/{code}": ".timeline",
         "/links/{code}/edit": ".landing", "/overview": ".ranking a", "/transfer": ".drop",
         "/domains": ".facts", "/keys": ".table", "/audit": ".table",
         "/audit?action=link.update": ".table", "/reference": ".operation", "/tenants": ".table",
         "/review": ".facts", "/revocations": ".table", "/cluster": ".table"}


def add_clicks(api, codes):
    """Three for each of these links on average, Zipf-distributed, over the last month."""
    dice, now = random.Random(1), time.time()
    times = sorted(now - dice.random() * DAYS * 86_400 for _ in range(3 * len(codes)))
    lines = [json.dumps({"event_id": f"bench-{number}", "tenant_id": "default", "code": code,
                         "occurred_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at)),
                         "traffic_class": "human", "referrer_host": f"{number % 500}.example"})
             for number, (at, code) in enumerate(zip(times, traffic.zipf(dice, codes, len(times))))]
    reply = api.post("/api/v1/clicks", body="\n".join(lines).encode())
    require(reply.json.get("accepted") == len(lines), f"the clicks were not stored: {reply}")
    return len(lines)


def add_one_of_everything(api, codes):
    """On the oldest links, which a filter finds last."""
    for method, path, body in [("POST", "domains", {"domain": "go.example", "verified": True}),
                               ("POST", "keys", {"name": "bench"}),
                               ("PATCH", f"links/{codes[1]}", {"state": "disabled"}),
                               ("POST", "reports", {"code": codes[2], "reason": "spam"}),
                               ("POST", "revocations", {"code": codes[3], "reason": "spam"})]:
        reply = api.request(method, f"/api/v1/{path}", json=body)
        require(reply.status < 300, f"{method} {path} answered {reply}")


def time_view(browser, url, sign):
    """From the address bar, with an empty cache."""
    browser.driver.get("about:blank")
    browser.driver.execute_cdp_cmd("Network.clearBrowserCache", {})
    took_ms, _ = timed_ms(lambda: browser.open(url))
    require(browser.text(sign), f"{url} shows: {browser.text('main')[:200]}")
    require(not (errors := browser.console()), f"{url} logged {errors}")
    return took_ms


def run(options, sandbox):
    deployment = Serve(sandbox, shards=listing.SHARDS).start()
    api = deployment.api
    machine.move_to(machine.CORES, deployment.home.pid)
    codes = [code for code, _ in
             traffic.create_in_bulk(api, listing.links_to_store(options.stored))]
    clicks = add_clicks(api, codes[:len(codes) // CLICKED_SHARE])
    add_one_of_everything(api, codes)
    print(f"Dashboard: {len(codes):,} links and {clicks:,} clicks in one tenant; ms to load")
    machine.cpu_seconds_once_idle(deployment.home.pid)

    app = f"http://127.0.0.1:{deployment.gateway.port}/-/app/#"
    slowest = 0
    with machine.on_cores(machine.CORES), Browser(sandbox.directory) as browser:
        browser.open(f"{app}/sign-in?token={api.post('/api/v1/sessions/links').json['token']}")
        eventually(lambda: browser.text(".account"), "the sign-in")
        for route, sign in VIEWS.items():
            times = [time_view(browser, app + route.format(code=codes[0]), sign)
                     for _ in range(LOADS)]
            print(f"  {route:44}{spread(times, 0)}")
            slowest = max(slowest, *times)
    return verdict(slowest < VIEW_MS, f"every load of every view in under {VIEW_MS} ms")
