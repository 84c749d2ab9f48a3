#include "gateway/service/merge_pages.h"

enum { SEARCH_MS = 3000, PAGE_MAX_BYTES = 4 * 1024 * 1024, MAP_WAIT_MS = 20 };

typedef struct {
    const operation_t *operation;
    const void *query;
    page_request_t *range; /* inside the query */
    message_type_t shard_message;
    const link_name_t *only_at; /* if set, only this link's shard has rows */
    bool asks_directory;
} gathering_t;

static bool covers_each_slot_once(const page_t *parts, size_t count) {
    coverage_t coverage = {0};
    for (size_t i = 0; i < count; i++)
        coverage_add(&coverage, parts[i].slots);
    return coverage_is_exact(&coverage);
}

/* ST_MOVED when slots changed hands between the answers. */
static status_t ask_everyone(const gathering_t *self, page_t *merged) {
    const operation_t *operation = self->operation;
    arena_t *arena = operation->arena;
    client_t *client = operation->service->client;
    cluster_t cluster = client_cluster(client, arena);
    uint64_t by_slot = 0;
    u64_list_t shards =
        self->only_at ? (u64_list_t){&by_slot, 1} : cluster_slot_owners(&cluster, arena);
    size_t count = shards.count + self->asks_directory;
    page_t *parts = ARENA_ARRAY(arena, page_t, count);
    exchange_t *exchanges = ARENA_ARRAY(arena, exchange_t, count);
    for (size_t i = 0; i < count; i++) {
        exchanges[i] =
            (exchange_t){.type = i < shards.count ? self->shard_message : MSG_ACCOUNT_AUDIT,
                         .request = self->query,
                         .reply = &parts[i]};
        exchanges[i].member = i < shards.count ? shards.items[i] : 0;
        exchanges[i].slot =
            self->only_at ? code_slot(self->only_at->domain, self->only_at->code) : 0;
    }
    client_ask_all(client, arena, exchanges, count, operation->service->settings->actor_timeout_ms);
    TRY(exchanges_first_failure(exchanges, count, operation->problem));
    if (!self->only_at && !covers_each_slot_once(parts, count)) {
        client_await_cluster(client, cluster.version, MAP_WAIT_MS);
        return problem_set(operation->problem, ST_MOVED,
                           "links are moving between shards; try again shortly");
    }
    *merged = page_merge(arena, parts, count, self->range->limit);
    return ST_OK;
}

static void give_way(const service_t *service, int64_t started_ms, int64_t until_ms) {
    int64_t rest_ms = backlog_rest_ms(service->backlog, started_ms, clock_steady_ms(), until_ms);
    if (!rest_ms)
        return;
    metric_add(service->metrics, METRIC_SEARCH_RESTS, 1);
    clock_sleep_ms(rest_ms);
}

static status_t gather(const gathering_t *self, page_t *page) {
    arena_t *arena = self->operation->arena;
    int64_t until_ms = clock_steady_ms() + SEARCH_MS;
    size_t limit = self->range->limit, bytes = 0;
    *page = (page_t){0};
    for (;;) {
        /* One more than is wanted tells whether there is another page. */
        self->range->limit = limit + 1 - page->rows.count;
        page_t part = {0};
        int64_t started_ms = clock_steady_ms();
        status_t status = ask_everyone(self, &part);
        bool has_time = clock_steady_ms() < until_ms;
        if (status == ST_MOVED && has_time)
            continue;
        TRY(status);
        for (size_t i = 0; i < part.rows.count; i++) {
            LIST_ADD(arena, page->rows) = part.rows.items[i];
            bytes += part.rows.items[i].record.len;
        }
        page->stopped_at = self->range->after = part.stopped_at;
        if (!part.stopped_at.len || page->rows.count > limit || bytes >= PAGE_MAX_BYTES ||
            !has_time)
            break;
        give_way(self->operation->service, started_ms, until_ms);
    }
    *page = page_merge(arena, page, 1, limit);
    return ST_OK;
}

status_t merged_links_page(const operation_t *operation, link_query_t query, page_t *page) {
    return gather(&(gathering_t){operation, &query, &query.page, MSG_LINK_LIST, NULL, false}, page);
}

status_t merged_audit_page(const operation_t *operation, audit_query_t query, page_t *page) {
    const link_name_t *link = query.name.code.len ? &query.name : NULL;
    return gather(&(gathering_t){operation, &query, &query.page, MSG_LINK_AUDIT, link, !link},
                  page);
}

status_t merged_decisions_page(const operation_t *operation, decision_query_t query, page_t *page) {
    return gather(&(gathering_t){operation, &query, &query.page, MSG_DECISION_LIST, NULL, false},
                  page);
}
