#include "proto/client/etcd/rosters.h"

#include <inttypes.h>
#include <jansson.h>

#define FOLDER "groups/"

/* JSON's numbers are too short for ids. */
static const char *id_text(arena_t *arena, uint64_t id) {
    return arena_printf(arena, "%016" PRIx64, id).ptr;
}

slice_t roster_to_text(arena_t *arena, const roster_t *roster) {
    json_t *replicas = json_array(), *removed = json_array();
    for (size_t i = 0; i < roster->replicas.count; i++) {
        const replica_t *replica = &roster->replicas.items[i];
        json_array_append_new(
            replicas, json_pack("{ss ss ss sI sb}", "id", id_text(arena, replica->id), "endpoint",
                                arena_string(arena, replica->endpoint), "zone",
                                arena_string(arena, replica->zone), "starts",
                                (json_int_t)replica->starts, "in_sync", replica->is_in_sync));
    }
    for (size_t i = 0; i < roster->removed.count; i++)
        json_array_append_new(removed, json_string(id_text(arena, roster->removed.items[i])));
    json_t *json = json_pack(
        "{ss ss ss ss sI sI ss so sb ss so}", "role", role_name(roster->role), "group",
        arena_string(arena, roster->group), "member", id_text(arena, roster->member), "deployment",
        id_text(arena, roster->deployment), "epoch", (json_int_t)roster->epoch, "version",
        (json_int_t)roster->version, "primary", id_text(arena, roster->primary), "replicas",
        replicas, "was_redundant", roster->was_redundant, "handed_over_by",
        id_text(arena, roster->handed_over_by), "removed", removed);
    size_t len = json_dumpb(json, NULL, 0, JSON_COMPACT);
    char *text = arena_alloc(arena, len + 1);
    json_dumpb(json, text, len, JSON_COMPACT);
    json_decref(json);
    return slice_at(text, len);
}

static slice_t text_in(arena_t *arena, const json_t *object, const char *field) {
    return arena_copy(arena, slice_of(json_string_value(json_object_get(object, field))));
}

static uint64_t id_of(const json_t *text) {
    uint64_t id = 0;
    return slice_to_id(slice_of(json_string_value(text)), &id) ? id : 0;
}

static uint64_t number_in(const json_t *object, const char *field) {
    return (uint64_t)json_integer_value(json_object_get(object, field));
}

bool roster_of_text(arena_t *arena, slice_t text, roster_t *roster) {
    json_t *json = text.len ? json_loadb(text.ptr, text.len, 0, NULL) : NULL;
    *roster = (roster_t){.group = text_in(arena, json, "group"),
                         .member = id_of(json_object_get(json, "member")),
                         .deployment = id_of(json_object_get(json, "deployment")),
                         .epoch = number_in(json, "epoch"),
                         .version = number_in(json, "version"),
                         .primary = id_of(json_object_get(json, "primary")),
                         .was_redundant = json_is_true(json_object_get(json, "was_redundant")),
                         .handed_over_by = id_of(json_object_get(json, "handed_over_by"))};
    roster->role = role_named(text_in(arena, json, "role"));
    const json_t *replicas = json_object_get(json, "replicas"),
                 *removed = json_object_get(json, "removed");
    for (size_t i = 0; i < json_array_size(replicas); i++) {
        const json_t *each = json_array_get(replicas, i);
        replica_t replica = {id_of(json_object_get(each, "id")), text_in(arena, each, "endpoint"),
                             text_in(arena, each, "zone"), number_in(each, "starts"),
                             json_is_true(json_object_get(each, "in_sync"))};
        LIST_ADD(arena, roster->replicas) = replica;
    }
    for (size_t i = 0; i < json_array_size(removed); i++)
        LIST_ADD(arena, roster->removed) = id_of(json_array_get(removed, i));
    json_decref(json);
    return roster_is_valid(roster);
}

static slice_t key_of(arena_t *arena, uint64_t role, slice_t group) {
    return arena_printf(arena, FOLDER "%s/%.*s", role_name(role), SLICE_ARG(group));
}

static status_t get(etcd_t *etcd, arena_t *arena, slice_t key, roster_t *roster, slice_t *revision,
                    problem_t *problem) {
    etcd_entry_list_t entries;
    *roster = (roster_t){0};
    *revision = SLICE("0");
    TRY(etcd_read(etcd, arena, key, false, &entries, problem));
    if (!entries.count)
        return problem_set(problem, ST_NOT_FOUND, "etcd has no key %s under --etcd-prefix",
                           key.ptr);
    *revision = entries.items[0].revision;
    if (roster_of_text(arena, entries.items[0].value, roster) &&
        slice_equal(key, key_of(arena, roster->role, roster->group)))
        return ST_OK;
    return problem_set(problem, ST_CORRUPT, "etcd's key %s is not a group's roster", key.ptr);
}

status_t rosters_get(etcd_t *etcd, arena_t *arena, role_t role, slice_t group, roster_t *roster,
                     problem_t *problem) {
    return get(etcd, arena, key_of(arena, role, group), roster, &(slice_t){0}, problem);
}

status_t rosters_list(etcd_t *etcd, arena_t *arena, roster_list_t *rosters, problem_t *problem) {
    etcd_entry_list_t entries;
    *rosters = (roster_list_t){0};
    TRY(etcd_read(etcd, arena, SLICE(FOLDER), true, &entries, problem));
    for (size_t i = 0; i < entries.count; i++) {
        roster_t roster;
        if (roster_of_text(arena, entries.items[i].value, &roster))
            LIST_ADD(arena, *rosters) = roster;
    }
    return ST_OK;
}

status_t rosters_swap(etcd_t *etcd, arena_t *arena, const roster_t *known, const roster_t *wanted,
                      problem_t *problem) {
    slice_t key = key_of(arena, wanted->role, wanted->group), revision;
    roster_t current;
    status_t status = get(etcd, arena, key, &current, &revision, problem);
    if (status != ST_NOT_FOUND)
        TRY(status);
    if (current.epoch != known->epoch || current.version != known->version)
        return problem_set(problem, ST_CHANGED, "the group has changed");
    return etcd_swap(etcd, arena, key, revision, roster_to_text(arena, wanted), problem);
}
