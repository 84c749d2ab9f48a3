#include "proto/screening/screener.h"

#include "proto/base/random.h"
#include "proto/model/links/audit.h"
#include "proto/model/links/code.h"
#include "proto/model/url/host.h"
#include "proto/model/url/url.h"

static status_t ask_shard(const screener_t *self, arena_t *arena, const link_name_t *name,
                          exchange_t *exchange) {
    exchange->slot = code_slot(name->domain, name->code);
    return client_ask(self->client, arena, exchange, self->settings->actor_timeout_ms, NULL);
}

/* Returns once this process's copy of the directory shows the change. */
static status_t ask_directory(const screener_t *self, arena_t *arena, exchange_t *exchange,
                              problem_t *problem) {
    TRY(client_ask(self->client, arena, exchange, self->settings->actor_timeout_ms, problem));
    directory_cache_await(self->directory_cache, exchange->position);
    return ST_OK;
}

status_t screener_settle(const screener_t *self, arena_t *arena, revocation_t *revocation) {
    revocation_t holder = {0};
    status_t status =
        ask_shard(self, arena, &revocation->name, &EXCHANGE(LINK_REVOKE, revocation, &holder));
    if (status != ST_NOT_FOUND)
        TRY(status);
    revocation->stored_code = holder.stored_code;
    revocation->tenant_id = holder.tenant_id;
    revocation->is_lifted |= !holder.stored_code.len;
    return ask_directory(self, arena, &EXCHANGE(REVOCATION_SETTLE, revocation, NULL), NULL);
}

status_t screener_revoke(const screener_t *self, arena_t *arena, revocation_write_t write,
                         revocation_t *revocation, problem_t *problem) {
    write.revocation.id = random_id();
    TRY(revocation_check(&write.revocation, arena, problem));
    TRY(ask_directory(self, arena, &EXCHANGE(REVOCATION_PUT, &write, revocation), problem));
    if (!revocation->host.len && !revocation->expires_from_set_at_ms)
        screener_settle(self, arena, revocation);
    return ST_OK;
}

revocation_t revocation_of_decision(const decision_t *decision) {
    return (revocation_t){.name = decision->name,
                          .stored_code = decision->name.code,
                          .tenant_id = decision->tenant_id,
                          .reason = SLICE(REASON_ABUSE),
                          .source = decision->feed,
                          .change.actor = SLICE(ACTOR_SYSTEM)};
}

static status_t file_finding(const screener_t *self, arena_t *arena, decision_t finding) {
    bool is_high = finding.score >= (uint64_t)self->settings->revoke_score;
    finding.verdict = is_high ? VERDICT_REVOKED : VERDICT_PENDING;
    decision_t decision;
    status_t status =
        ask_shard(self, arena, &finding.name, &EXCHANGE(DECISION_FILE, &finding, &decision));
    /* A link that was edited or deleted meanwhile needs no decision. */
    if (status == ST_CHANGED || status == ST_DELETED || status == ST_NOT_FOUND)
        return ST_OK;
    if (status != ST_OK || decision.verdict != VERDICT_REVOKED || decision.reviewer.len)
        return status;
    revocation_write_t write = {revocation_of_decision(&decision),
                                .found_at_us = decision.decided_at_us};
    return screener_revoke(self, arena, write, &(revocation_t){0}, &(problem_t){0});
}

status_t screener_check_lists(const screener_t *self, arena_t *arena, const link_name_t *name,
                              text_list_t urls) {
    for (size_t i = 0; i < urls.count; i++) {
        listed_list_t found = lists_match(self->lists, arena, urls.items[i]);
        for (size_t j = 0; j < found.count; j++)
            TRY(file_finding(self, arena,
                             (decision_t){.name = *name,
                                          .feed = found.items[j].feed,
                                          .url = urls.items[i],
                                          .score = found.items[j].score}));
    }
    return ST_OK;
}

/* Safe Browsing knows nothing of private hosts, and must not learn their names. */
static bool is_on_public_web(arena_t *arena, slice_t url) {
    url_parts_t parts;
    return url_split(arena, url, &parts) && host_is_public(parts.host);
}

void screener_submit(const screener_t *self, arena_t *arena, const link_name_t *name,
                     text_list_t urls) {
    for (size_t i = 0; self->safe_browsing && i < urls.count; i++)
        if (is_on_public_web(arena, urls.items[i]) &&
            !lists_allow(self->lists, arena, urls.items[i]))
            safe_browsing_submit(self->safe_browsing, &(suspect_t){*name, urls.items[i]});
}

status_t screener_take_threat(void *context, const suspect_t *suspect, slice_t threat_type,
                              uint64_t score) {
    arena_t arena = {0};
    status_t status = file_finding(context, &arena,
                                   (decision_t){.name = suspect->name,
                                                .feed = SLICE(FEED_SAFE_BROWSING),
                                                .url = suspect->url,
                                                .score = score,
                                                .note = threat_type});
    arena_free(&arena);
    return status;
}
