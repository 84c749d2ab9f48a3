#include "storage/replica/quarantine.h"

#include <inttypes.h>

#include "proto/base/file.h"
#include "storage/core/store.h"
#include "storage/replica/replica_state.h"

#define PREFIX "damaged-replica-"

/* Lists the names of the quarantine directories, oldest first. */
static text_list_t find_all(const char *directory, arena_t *arena) {
    entry_list_t entries;
    text_list_t names = {0};
    directory_list(arena, directory, &entries, &(problem_t){0});
    for (size_t i = 0; i < entries.count; i++)
        if (slice_starts_with(slice_of(entries.items[i].name), SLICE(PREFIX)))
            LIST_ADD(arena, names) = slice_of(entries.items[i].name);
    return names;
}

status_t quarantine_trim(const char *directory, problem_t *problem) {
    arena_t arena = {0};
    text_list_t names = find_all(directory, &arena);
    status_t status = ST_OK;
    for (size_t i = 0; status == ST_OK && i + 1 < names.count; i++)
        status = path_remove(path_join(&arena, directory, names.items[i].ptr), problem);
    arena_free(&arena);
    return status;
}

status_t quarantine_make(const char *directory, int64_t now_ms, arena_t *arena, const char **path,
                         problem_t *problem) {
    TRY(quarantine_trim(directory, problem));
    /* The names must stay in order even if the clock has gone back. */
    text_list_t names = find_all(directory, arena);
    uint64_t number = (uint64_t)now_ms, last;
    if (names.count && slice_to_u64(slice_skip(names.items[0], strlen(PREFIX)), &last) &&
        last >= number)
        number = last + 1;
    *path = arena_printf(arena, "%s/" PREFIX "%" PRIu64, directory, number).ptr;
    return directory_make(*path, problem);
}

status_t quarantine_take_all(const char *directory, int64_t now_ms, arena_t *arena,
                             const char **path, problem_t *problem) {
    /* The state file moves first. Without it the directory counts as damaged, so after a crash here
     * the next start simply continues the move. */
    static const char *const names[] = {REPLICA_STATE_FILE, "identity", "db.outgoing", "db"};
    *path = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *from = path_join(arena, directory, names[i]);
        if (!path_exists(from))
            continue;
        if (!*path)
            TRY(quarantine_make(directory, now_ms, arena, path, problem));
        TRY(path_move(from, path_join(arena, *path, names[i]), problem));
    }
    return replica_state_forget(directory, problem);
}

slice_t quarantine_cause(const problem_t *damage) {
    const char *remedy = strstr(damage->detail, ". " STORE_REMEDY);
    return remedy ? slice_at(damage->detail, (size_t)(remedy - damage->detail))
                  : slice_of(damage->detail);
}

const char *quarantine_newest(const char *directory, arena_t *arena) {
    text_list_t names = find_all(directory, arena);
    return names.count ? path_join(arena, directory, names.items[names.count - 1].ptr) : NULL;
}
