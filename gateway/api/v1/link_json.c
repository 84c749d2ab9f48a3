#include "gateway/api/v1/link_json.h"

#include <inttypes.h>

#include "gateway/api/v1/abuse_json.h"
#include "gateway/formats/json/fields.h"
#include "gateway/formats/json/link_json.h"
#include "proto/model/accounts/api_key.h"
#include "proto/model/values/timestamp.h"
#include "proto/screening/takedowns.h"

static bool find_key_name(const operation_t *operation, slice_t key_id, slice_t *name) {
    api_key_t key = {.name = key_id};
    bool is_known =
        slice_is(key_id, ADMIN_KEY_ID) ||
        DIRECTORY_CACHE_GET(operation->service->directory_cache, operation->arena,
                            account_key(operation->arena, ACCOUNT_KEY, key_id), api_key, &key);
    *name = key.name;
    return is_known;
}

json_t *key_name_to_json(const operation_t *operation, slice_t key_id) {
    slice_t name;
    return find_key_name(operation, key_id, &name) ? json_of_text(name) : json_null();
}

static json_t *health_to_json(arena_t *arena, const health_t *health) {
    if (!health->checked_at_ms)
        return json_null();
    return json_pack("{s:b, s:I, s:o, s:o}", "broken", health->is_broken, "failures",
                     (json_int_t)health->failures, "finding", json_of_text(health->finding),
                     "checked_at", json_of_time(arena, health->checked_at_ms));
}

static void add_creator(json_writer_t members, const operation_t *operation, slice_t key_id) {
    if (!key_id.len) {
        json_writer_add(members, "created_by", json_null());
        return;
    }
    json_writer_t creator = json_writer_open(members, "created_by");
    json_writer_add_text(creator, "key_id", key_id);
    slice_t name;
    if (find_key_name(operation, key_id, &name))
        json_writer_add_text(creator, "name", name);
    else
        json_writer_add(creator, "name", json_null());
    json_writer_close(creator);
}

static void add_link(json_writer_t members, const operation_t *operation, const link_t *link) {
    arena_t *arena = operation->arena;
    revocation_t revocation;
    bool is_revoked = takedown_of_link(operation->service->directory_cache, arena, link,
                                       operation->now_ms, &revocation);
    json_writer_add_text(members, "short_url", link_short_url(operation, &link->name));
    json_writer_add_text(members, "short_code", link->name.code);
    link_fields_write(members, arena, link,
                      is_revoked ? "revoked"
                                 : behaviour_state_name(&link->behaviour, operation->now_ms));
    json_writer_add(members, "revocation",
                    is_revoked ? revocation_cause_to_json(arena, &revocation) : json_null());
    json_writer_add(members, "health", health_to_json(arena, &link->health));
    json_writer_add_optional_text(members, "domain", link->name.domain);
    json_writer_add_text(members, "tenant_id", link->tenant_id);
    json_writer_add(members, "is_alias", json_boolean(link->is_alias));
    json_writer_add_count(members, "imported_clicks", link->imported_clicks);
    json_writer_add_time(members, arena, "created_at", link->created_at_us / 1000);
    add_creator(members, operation, link->created_by);
    if (operation->caller.is_operator)
        json_writer_add_optional_text(members, "created_by_ip", link->created_by_ip);
}

json_t *link_to_json(const operation_t *operation, const link_t *link) {
    json_t *json = json_object();
    add_link((json_writer_t){.tree = json}, operation, link);
    return json;
}

void link_write_json(buffer_t *out, const operation_t *operation, const link_t *link) {
    enum { USUAL_BYTES = 1000 };
    buffer_reserve(out, USUAL_BYTES);
    buffer_add_byte(out, '{');
    add_link((json_writer_t){.text = out}, operation, link);
    buffer_add_byte(out, '}');
}

status_t reply_link(api_t *api, int status, const link_t *link) {
    buffer_t body = {0};
    link_write_json(&body, &api->operation, link);
    reply_header(api->request, "ETag", arena_printf(api->arena, "\"%" PRIu64 "\"", link->version));
    return api_reply_text(api, status, &body);
}
