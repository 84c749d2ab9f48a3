#include "actors/jobs/regions/log_reader.h"

#include "proto/wire/click_batch.h"
#include "storage/shard/keys.h"

/* Taking a change twice does no harm, so the bookmark need not be stored for each. */
enum { CHANGES_UNSTORED = 1000, CLICK_ENTRIES_UNSTORED = 100 };

typedef struct {
    log_reader_t *log_reader;
    arena_t *arena;
    const cluster_t *here;
    feed_delivery_t delivery; /* its bookmark is where the trail is afterwards */
    log_reader_news_t *news;
} step_t;

uint64_t log_reader_generation(const cluster_t *here, const cluster_t *there) {
    return here->last_restore + here->takeovers + there->last_restore + there->takeovers;
}

static status_t ask_there(const step_t *self, exchange_t exchange) {
    exchange.member = self->log_reader->member;
    return self->log_reader->host.ask_there(self->log_reader->host.context, self->arena, &exchange);
}

static status_t ask_here(const step_t *self, exchange_t *exchanges, size_t count) {
    return self->log_reader->host.ask_here(self->log_reader->host.context, self->arena, exchanges,
                                           count);
}

static void keep(log_reader_t *self, const bookmark_t *bookmark) {
    self->bookmark = *bookmark;
    self->bookmark.next_key = (slice_t){0};
    self->next_key.len = 0;
    key_add_bytes(&self->next_key, bookmark->next_key);
}

static void start_afresh(bookmark_t *bookmark, uint64_t generation) {
    *bookmark = (bookmark_t){bookmark->region, bookmark->member, bookmark->sequence, generation,
                             .is_copying = true};
}

static status_t load(const step_t *self, uint64_t generation) {
    log_reader_t *log_reader = self->log_reader;
    bookmark_t stored, name = {.region = log_reader->region, .member = log_reader->member};
    TRY(ask_here(self, &EXCHANGE(BOOKMARK_GET, &name, &stored), 1));
    if (!stored.sequence) {
        stored = name;
        start_afresh(&stored, generation);
    }
    keep(log_reader, &stored);
    log_reader->stored_index = stored.position.index;
    log_reader->is_loaded = true;
    return ST_OK;
}

static status_t fetch_records(step_t *self) {
    feed_delivery_t *delivery = &self->delivery;
    bookmark_t *bookmark = &delivery->bookmark;
    /* Home has links of every share, from before it handed them over. */
    feed_request_t request = {bookmark->position, bookmark->next_key,
                              bookmark->is_copying && !bookmark->generation &&
                                  bookmark->region != HOME_REGION,
                              self->log_reader->page_bytes};
    feed_page_t page;
    delivery->is_copy = bookmark->is_copying;
    delivery->from_key = bookmark->next_key;
    TRY(ask_there(self, delivery->is_copy ? EXCHANGE(FEED_COPY, &request, &page)
                                          : EXCHANGE(FEED_CHANGES, &request, &page)));
    delivery->records = page.records;
    /* The log is followed from where it was when the copy began. */
    if (!delivery->is_copy || !delivery->from_key.len)
        bookmark->position = page.through;
    bookmark->is_copying = delivery->is_copy ? page.more : page.missed;
    bookmark->next_key = page.next_key;
    *self->news = (log_reader_news_t){!delivery->is_copy && !page.missed && !page.more,
                                      delivery->is_copy || page.missed, page.region_ownership};
    return ST_OK;
}

static status_t deliver_to_shards(const step_t *self) {
    const cluster_t *here = self->here;
    account_record_list_t records = self->delivery.records;
    size_t places = here->members.count + 1; /* the last for slots without a shard */
    feed_delivery_t *parts = ARENA_ARRAY(self->arena, feed_delivery_t, places);
    exchange_t *exchanges = ARENA_ARRAY(self->arena, exchange_t, places);
    for (size_t i = 0; i < records.count; i++) {
        link_name_t name = shard_key_name(records.items[i].key);
        const member_t *owner = cluster_slot_owner(here, code_slot(name.domain, name.code));
        LIST_ADD(self->arena,
                 parts[owner ? (size_t)(owner - here->members.items) : places - 1].records) =
            records.items[i];
    }
    if (parts[places - 1].records.count)
        return ST_MOVED;
    size_t count = 0;
    for (size_t i = 0; i < places; i++) {
        if (!parts[i].records.count)
            continue;
        parts[i].bookmark.region = self->log_reader->region;
        exchanges[count] = EXCHANGE(FEED_DELIVER, &parts[i], NULL);
        exchanges[count++].member = here->members.items[i].id;
    }
    return ask_here(self, exchanges, count);
}

/* Analytics knows each click by its id, so one may come by several ways. A copy also brings back
 * this region's own, which a restore may have lost. */
static status_t carry_clicks(step_t *self) {
    bookmark_t *bookmark = &self->delivery.bookmark;
    excerpt_request_t request = {bookmark->position.index, 0, UINT64_MAX,
                                 self->log_reader->page_bytes,
                                 bookmark->is_copying ? 0 : self->here->region_ownership.own + 1};
    log_excerpt_t excerpt;
    TRY(ask_there(self, EXCHANGE(CLICKS_READ, &request, &excerpt)));
    click_delivery_t *batches = ARENA_ARRAY(self->arena, click_delivery_t, excerpt.entries.count);
    exchange_t *exchanges = ARENA_ARRAY(self->arena, exchange_t, excerpt.entries.count);
    for (size_t i = 0; i < excerpt.entries.count; i++) {
        batches[i] = (click_delivery_t){
            click_batch_mark_via(self->arena, excerpt.entries.items[i].batch, bookmark->region + 1),
            true};
        exchanges[i] = EXCHANGE(CLICKS_ADD, &batches[i], NULL);
    }
    /* The actor's queue is bounded, and an entry may be a single click. */
    for (size_t sent = 0; sent < excerpt.entries.count; sent += CLICK_ENTRIES_UNSTORED) {
        size_t left = excerpt.entries.count - sent;
        TRY(ask_here(self, exchanges + sent,
                     left < CLICK_ENTRIES_UNSTORED ? left : CLICK_ENTRIES_UNSTORED));
    }
    self->delivery.is_copy = bookmark->is_copying;
    self->news->is_at_end = excerpt.next_entry >= excerpt.end_entry;
    bookmark->position.index = excerpt.next_entry;
    self->news->is_copying = bookmark->is_copying &= !self->news->is_at_end;
    return ST_OK;
}

/* The directory's own records go with the bookmark, so that they are never taken out of order. */
static status_t store_bookmark(step_t *self) {
    log_reader_t *log_reader = self->log_reader;
    feed_delivery_t delivery = self->delivery;
    const member_t *directory = cluster_member_in_role(self->here, ROLE_DIRECTORY);
    uint64_t index = delivery.bookmark.position.index;
    bool is_due =
        delivery.is_copy ||
        index - log_reader->stored_index >=
            (log_reader->role == ROLE_ANALYTICS ? CLICK_ENTRIES_UNSTORED : CHANGES_UNSTORED);
    if (log_reader->role != ROLE_DIRECTORY)
        delivery = (feed_delivery_t){.bookmark = delivery.bookmark};
    if (!is_due && !delivery.records.count)
        return ST_OK;
    self->delivery.bookmark.sequence = ++delivery.bookmark.sequence;
    exchange_t exchange = EXCHANGE(FEED_DELIVER, &delivery, NULL);
    exchange.member = directory ? directory->id : 0;
    log_reader->is_loaded = false;
    TRY(ask_here(self, &exchange, 1));
    log_reader->is_loaded = true;
    log_reader->stored_index = index;
    return ST_OK;
}

status_t log_reader_advance(log_reader_t *self, arena_t *arena, const cluster_t *here,
                            uint64_t generation, log_reader_news_t *news) {
    step_t step = {self, arena, here, .news = news};
    bookmark_t *bookmark = &step.delivery.bookmark;
    *news = (log_reader_news_t){0};
    /* An analytics that replaces a lost one starts empty. */
    const member_t *analytics = cluster_member_in_role(here, ROLE_ANALYTICS);
    generation += self->role == ROLE_ANALYTICS && analytics ? analytics->id : 0;
    if (!self->is_loaded)
        TRY(load(&step, generation));
    *bookmark = self->bookmark;
    bookmark->next_key = key_finish(&self->next_key, arena);
    if (bookmark->generation != generation)
        start_afresh(bookmark, generation);
    TRY(self->role == ROLE_ANALYTICS ? carry_clicks(&step) : fetch_records(&step));
    if (self->role == ROLE_SHARD)
        TRY(deliver_to_shards(&step));
    TRY(store_bookmark(&step));
    keep(self, bookmark);
    return ST_OK;
}
