"""The requests that are recorded. No reply to them may depend on the date."""
from .stock import DAYS, DOMAIN

ALIASES = ("Plain locked later options routed edited disabled deleted revoked lifted to-bad-host "
           "reported imported unknown").split()
RANGE = {"from": DAYS[0], "to": DAYS[-1]}


def ask(key, line, body=None, headers=None, **query):
    method, path = line.split()
    request = {"key": key, "method": method, "path": path if path[0] == "/" else "/api/v1/" + path,
               "query": query, "headers": headers, "body": body}
    return {name: value for name, value in request.items() if value}


def reads(names):
    """These show what was stored, and change nothing that an earlier one shows."""
    key = names.key
    return [
        *(ask(key, f"GET links/{code}") for code in (*ALIASES, names.generated)),
        *(ask(key, f"GET {path}") for path in (
            "me", "links", "keys", "domains", f"domains/{DOMAIN}", "audit", "exports")),
        ask(key, "GET links/here", domain=DOMAIN),
        ask(key, "GET links", tag="print"), ask(key, "GET links", q="CAFÉ"),
        ask(key, "GET links", state="revoked"), ask(key, "GET links", limit=1),
        ask(key, "GET exports", format="ndjson"),
        ask(key, "GET links/Plain/qr"), ask(key, "GET links/Plain/qr", format="png"),
        ask(key, "GET links/Plain/stats", **RANGE), ask(key, "GET stats/links", **RANGE),
        ask(key, "GET stats", **RANGE), ask(key, "GET stats", interval="hour", **RANGE),
        ask(key, "GET clicks", **RANGE),
        *(ask("admin", f"GET {path}") for path in (
            "tenants", f"tenants/{names.tenant}", "revocations", "abuse-decisions")),
        ask(names.reader["key"], "DELETE links/Plain"), ask(names.old_key, "GET me"),
        ask(None, "GET /yourls-api.php", action="expand", shorturl="Plain", format="json",
            signature=key),
        *(ask(None, f"HEAD /{code}") for code in (*ALIASES, names.generated, "PLAIN")),
        ask(None, "HEAD /options", utm_source="print"),
        ask(None, "HEAD /routed", headers={"X-Country": "DE"}),
        ask(None, "HEAD /here", headers={"Host": DOMAIN}),
        ask(None, "HEAD /", headers={"Host": DOMAIN}),
        ask(None, "GET /-/tls/ask", domain=DOMAIN), ask(None, "GET /healthz"),
        ask(None, "GET /readyz"),
    ]


def writes(names):
    key, url = names.key, {"long_url": "https://example.com/new"}
    click = {"event_id": "recorded-1", "tenant_id": names.tenant, "code": "edited",
             "occurred_at": f"{DAYS[0]}T12:00:00Z", "traffic_class": "human"}
    return [
        ask(key, "POST shorten", {"long_url": "https://example.com/once", "dedupe": True}),
        *(ask(key, "POST shorten", url | {"custom_alias": alias})
          for alias in ("new", "plain", "deleted", "api")),
        ask(key, "POST shorten", url | {"request": "unknown"}),
        ask(key, "POST shorten", {"long_url": "https://bad.example/again"}),
        ask(key, "POST shorten", {"long_url": "javascript:alert(1)"}),
        ask(key, "POST shorten/bulk", {"links": [url | {"custom_alias": "bulk"}, {}]}),
        ask(key, "PATCH links/new", {"title": "Late"}, {"If-Match": '"9"'}),
        ask(key, "PATCH links/new", {"title": "New", "tags": ["a"]}, {"If-Match": '"1"'}),
        ask(key, "DELETE links/new"),
        ask(key, "POST rules/preview", url | {"visitor": {}}),
        ask(key, "POST imports", "short_code,long_url\nmore,https://example.com/more\nPlain,x\n"),
        ask(key, "POST keys", {"name": "new", "scopes": ["stats:read"]}),
        ask(key, f"DELETE keys/{names.reader['key_id']}"),
        ask(key, "POST domains", {"domain": "new.example"}),
        ask(key, f"PATCH domains/{DOMAIN}", {"not_found_url": "https://example.com/404"}),
        ask(key, "DELETE domains/claimed.example"),
        ask(None, "POST sessions", {"key": key}),
        ask(None, "POST reports", {"code": "edited", "reason": "Spam"}),
        ask(None, "GET /yourls-api.php", action="shorturl", url=url["long_url"], keyword="old-api",
            format="json", signature=key),
        ask("admin", "POST tenants", {"name": "New"}),
        ask("admin", f"PATCH tenants/{names.tenant}", {"link_quota": 200}),
        ask("admin", "POST revocations", {"code": "bulk", "reason": "legal"}),
        ask(None, "HEAD /bulk"),
        ask("admin", "DELETE revocations/revoked"),
        ask("admin", "DELETE revocations/hosts/bad.example"),
        ask("admin", f"PATCH abuse-decisions/{names.decision}", {"verdict": "revoked"}),
        ask("admin", "POST clicks", click), ask("admin", "POST clicks", click),
        ask("admin", "POST rollups/rebuild"),
        ask(key, "GET links/edited/stats", **RANGE),
        ask(None, "POST /locked", "password=open+sesame",
            {"Content-Type": "application/x-www-form-urlencoded"}),
    ]
