/* Every route but the redirect itself. */
#ifndef GATEWAY_API_ROUTES_H
#define GATEWAY_API_ROUTES_H

#include "gateway/api/api.h"

typedef enum {
    ACCESS_PUBLIC, /* the caller is not looked at */
    ACCESS_GUEST,  /* a key, or none where --guests allows */
    ACCESS_KEY,
    ACCESS_OPERATOR,
} access_t;

/* handler, method, path, access, scopes of which a key needs one, query parameters beside
 * tenant_id. Each row is also in openapi.json, and has a case in tests/system/harness/routes.py. */
/* clang-format off */
#define SCOPES_USING_DOMAINS (SCOPE_DOMAINS_WRITE | SCOPE_LINKS_READ | SCOPE_LINKS_WRITE)
#define SCOPES_SEEING_LINKS (SCOPE_LINKS_READ | SCOPE_LINKS_WRITE)
#define ROUTES(X) \
    X(route_health,        "GET",    "/healthz",                        PUBLIC,   0, "") \
    X(route_readiness,     "GET",    "/readyz",                         PUBLIC,   0, "") \
    X(route_metrics,       "GET",    "/metrics",                        OPERATOR, 0, "") \
    X(route_ask_certificate, "GET",  "/-/tls/ask",                      PUBLIC,   0, "domain") \
    X(route_robots,        "GET",    "/robots.txt",                     PUBLIC,   0, "") \
    X(route_favicon,       "GET",    "/favicon.ico",                    PUBLIC,   0, "") \
    X(route_yourls_get,    "GET",    "/yourls-api.php",                 PUBLIC,   0, "action signature format url keyword title shorturl filter limit start domain") \
    X(route_yourls_post,   "POST",   "/yourls-api.php",                 PUBLIC,   0, "") \
    X(route_openapi,       "GET",    "/api/v1/openapi.json",            PUBLIC,   0, "") \
    X(route_shorten,       "POST",   "/api/v1/shorten",                 GUEST,    SCOPE_LINKS_WRITE, "domain") \
    X(route_shorten_bulk,  "POST",   "/api/v1/shorten/bulk",            KEY,      SCOPE_LINKS_WRITE, "domain") \
    X(route_list_links,    "GET",    "/api/v1/links",                   KEY,      SCOPE_LINKS_READ, "domain limit cursor tag state created_by q broken") \
    X(route_get_link,      "GET",    "/api/v1/links/{code}",            KEY,      SCOPE_LINKS_READ, "domain") \
    X(route_edit_link,     "PATCH",  "/api/v1/links/{code}",            KEY,      SCOPE_LINKS_WRITE, "domain") \
    X(route_delete_link,   "DELETE", "/api/v1/links/{code}",            KEY,      SCOPE_LINKS_DELETE, "domain") \
    X(route_link_qr,       "GET",    "/api/v1/links/{code}/qr",         KEY,      SCOPE_LINKS_READ, "domain format size") \
    X(route_link_stats,    "GET",    "/api/v1/links/{code}/stats",      KEY,      SCOPE_STATS_READ, "domain from to interval") \
    X(route_tenant_stats,  "GET",    "/api/v1/stats",                   KEY,      SCOPE_STATS_READ, "from to interval") \
    X(route_top_links,     "GET",    "/api/v1/stats/links",             KEY,      SCOPE_STATS_READ, "from to limit") \
    X(route_stream_clicks, "GET",    "/api/v1/clicks",                  KEY,      SCOPE_STATS_READ, "domain after from to follow code") \
    X(route_replay_clicks, "POST",   "/api/v1/clicks",                  OPERATOR, 0, "") \
    X(route_rebuild_rollups, "POST", "/api/v1/rollups/rebuild",         OPERATOR, 0, "") \
    X(route_preview_rules, "POST",   "/api/v1/rules/preview",           KEY,      SCOPES_SEEING_LINKS, "") \
    X(route_sign_in,       "POST",   "/api/v1/sessions",                PUBLIC,   0, "") \
    X(route_current_session, "GET",  "/api/v1/sessions/current",        PUBLIC,   0, "") \
    X(route_sign_out,      "DELETE", "/api/v1/sessions/current",        PUBLIC,   0, "") \
    X(route_make_ticket,   "POST",   "/api/v1/sessions/links",          KEY,      SCOPES_ALL, "") \
    X(route_import,        "POST",   "/api/v1/imports",                 KEY,      SCOPE_LINKS_WRITE, "domain dry_run date_order encoding") \
    X(route_export,        "GET",    "/api/v1/exports",                 KEY,      SCOPE_LINKS_READ, "domain format") \
    X(route_me,            "GET",    "/api/v1/me",                      KEY,      SCOPES_ALL, "") \
    X(route_list_tenants,  "GET",    "/api/v1/tenants",                 OPERATOR, 0, "limit cursor") \
    X(route_create_tenant, "POST",   "/api/v1/tenants",                 OPERATOR, 0, "") \
    X(route_get_tenant,    "GET",    "/api/v1/tenants/{id}",            OPERATOR, 0, "") \
    X(route_edit_tenant,   "PATCH",  "/api/v1/tenants/{id}",            OPERATOR, 0, "") \
    X(route_list_keys,     "GET",    "/api/v1/keys",                    KEY,      SCOPE_KEYS_WRITE, "limit cursor") \
    X(route_create_key,    "POST",   "/api/v1/keys",                    KEY,      SCOPE_KEYS_WRITE, "") \
    X(route_revoke_key,    "DELETE", "/api/v1/keys/{id}",               KEY,      SCOPE_KEYS_WRITE, "") \
    X(route_list_domains,  "GET",    "/api/v1/domains",                 KEY,      SCOPES_USING_DOMAINS, "limit cursor") \
    X(route_add_domain,    "POST",   "/api/v1/domains",                 KEY,      SCOPE_DOMAINS_WRITE, "") \
    X(route_get_domain,    "GET",    "/api/v1/domains/{domain}",        KEY,      SCOPES_USING_DOMAINS, "") \
    X(route_edit_domain,   "PATCH",  "/api/v1/domains/{domain}",        KEY,      SCOPE_DOMAINS_WRITE, "") \
    X(route_delete_domain, "DELETE", "/api/v1/domains/{domain}",        KEY,      SCOPE_DOMAINS_WRITE, "") \
    X(route_verify_domain, "POST",   "/api/v1/domains/{domain}/verify", KEY,      SCOPE_DOMAINS_WRITE, "") \
    X(route_list_revocations, "GET", "/api/v1/revocations",             OPERATOR, 0, "limit cursor") \
    X(route_revoke,        "POST",   "/api/v1/revocations",             OPERATOR, 0, "domain") \
    X(route_lift_revocation, "DELETE", "/api/v1/revocations/{code}",    OPERATOR, 0, "domain") \
    X(route_lift_host,     "DELETE", "/api/v1/revocations/hosts/{host}", OPERATOR, 0, "") \
    X(route_report,        "POST",   "/api/v1/reports",                 PUBLIC,   0, "") \
    X(route_list_decisions, "GET",   "/api/v1/abuse-decisions",         OPERATOR, 0, "domain limit cursor code verdict feed") \
    X(route_review_decision, "PATCH", "/api/v1/abuse-decisions/{id}",   OPERATOR, 0, "") \
    X(route_cluster,       "GET",    "/api/v1/cluster",                 OPERATOR, 0, "") \
    X(route_drain_shard,   "POST",   "/api/v1/cluster/shards/{id}/drain", OPERATOR, 0, "") \
    X(route_promote_replica, "POST", "/api/v1/cluster/replicas/{id}/promote", OPERATOR, 0, "") \
    X(route_remove_replica, "DELETE", "/api/v1/cluster/replicas/{id}",  OPERATOR, 0, "") \
    X(route_take_over_region, "POST", "/api/v1/cluster/regions/{region}/take-over", OPERATOR, 0, "") \
    X(route_start_backup,  "POST",   "/api/v1/cluster/backups",         OPERATOR, 0, "") \
    X(route_end_backup,    "DELETE", "/api/v1/cluster/backups/{id}",    OPERATOR, 0, "outcome") \
    X(route_keep_backup,   "POST",   "/api/v1/cluster/backups/{id}/keep", OPERATOR, 0, "") \
    X(route_backup_checksum, "GET",  "/api/v1/cluster/backups/{id}/checksum", OPERATOR, 0, "member name") \
    X(route_backup_file,   "GET",    "/api/v1/cluster/backups/{id}/file", OPERATOR, 0, "member name offset") \
    X(route_read_changes,  "POST",   "/api/v1/cluster/changes",         OPERATOR, 0, "") \
    X(route_list_audit,    "GET",    "/api/v1/audit",                   KEY,      SCOPE_AUDIT_READ, "domain limit cursor code action actor")
/* clang-format on */

#define ROUTE_AS_DECLARATION(handler, ...) route_fn handler;
ROUTES(ROUTE_AS_DECLARATION)

#endif
