#include "proto/client/log_follower.h"

exchange_t log_follower_request(const log_follower_t *self, arena_t *arena, log_page_t *page) {
    log_query_t *query = ARENA_ARRAY(arena, log_query_t, 1);
    *query = self->query;
    query->after = self->position;
    query->from_key = arena_copy(arena, slice_at(self->key, self->key_len));
    return (exchange_t){.type = self->is_copying ? self->copy_message : self->changes_message,
                        .member = self->member,
                        .request = query,
                        .reply = page,
                        .may_linger = self->may_linger && !self->is_copying};
}

void log_follower_copy_from(log_follower_t *self, slice_t key) {
    key = slice_head(key, sizeof self->key);
    slice_copy_to(self->key, key);
    self->key_len = key.len;
    self->is_copying = true;
}

void log_follower_advance(log_follower_t *self, const exchange_t *exchange) {
    const log_page_t *page = exchange->reply;
    if (!self->is_copying) {
        self->position = page->through;
        self->is_copying = page->missed && self->copy_message;
        return;
    }
    self->copy_end = exchange->position;
    self->is_copying = false;
    self->key_len = 0;
    if (page->more)
        log_follower_copy_from(self, page->next_key.len || !page->records.count
                                         ? page->next_key
                                         : page->records.items[page->records.count - 1].key);
}

bool log_follower_is_consistent(const log_follower_t *self) {
    return !self->is_copying && !position_is_before(self->position, self->copy_end);
}
