/* A thread that slowly reads all of a store's files from the disk, and verifies their checksums. */
#include <unistd.h>

#include "proto/base/clock.h"
#include "storage/core/damage_scan.h"
#include "storage/core/store_internal.h"

enum { FIRST_PASS_AFTER_MS = 60000, LOOK_AGAIN_AFTER_MS = 200, LOOKS = 3 };

static bool pace(void *context, size_t bytes) {
    store_t *self = context;
    scrub_t *scrub = &self->scrub;
    scrub->bytes += bytes;
    scrub->owed_us += (int64_t)bytes * 1000000 / (self->settings.scrub_mb << 20);
    int64_t pause_ms = scrub->owed_us / 1000;
    scrub->owed_us %= 1000;
    return pause_ms ? thread_pause(scrub->thread, pause_ms) : !thread_should_stop(scrub->thread);
}

static damage_scan_t start_scan(store_t *self, arena_t *arena) {
    damage_scan_t scan = {self->path, arena, .access = {true, pace, self}};
    damage_scan_manifest(&scan);
    return scan;
}

/* Scans the table of that number if the database still has it. For 0, scans the logs. */
static bool finds_damage(store_t *self, uint64_t number, problem_t *problem) {
    arena_t arena = {0};
    damage_scan_t scan = start_scan(self, &arena);
    const table_file_t *table = file_set_find(&scan.files, number);
    if (scan.knows_files && table)
        damage_scan_table(&scan, table, SST_ROWS);
    if (scan.knows_files && !number)
        damage_scan_logs(&scan);
    if (scan.damage.count)
        problem_set(problem, ST_CORRUPT, "the scrub found that %s", scan.damage.items[0].ptr);
    arena_free(&arena);
    return scan.damage.count;
}

/* The rows in a damaged write-ahead log are still in memory, so a flush saves them. RocksDB then
 * deletes the logs, so they are first linked under second names. */
static void save_logged_rows(store_t *self) {
    arena_t arena = {0};
    damage_scan_t scan = {.path = self->path, .arena = &arena};
    u64_list_t logs = damage_scan_list(&scan, ".log");
    for (size_t i = 0; i < logs.count; i++)
        (void)!link(damage_scan_file_path(&scan, logs.items[i], ".log"),
                    damage_scan_file_path(&scan, logs.items[i], ".log.damaged"));
    for (family_t family = 0; family < FAMILY_COUNT; family++)
        store_start_flush(self, family);
    arena_free(&arena);
}

/* RocksDB adds and deletes files during the scan, so a finding counts as damage only if repeated
 * scans agree on it. */
static void confirm_damage(store_t *self, uint64_t number) {
    unsigned openings = self->openings;
    problem_t first, again;
    if (!finds_damage(self, number, &first))
        return;
    for (int look = 1; look < LOOKS; look++)
        if (!thread_pause(self->scrub.thread, LOOK_AGAIN_AFTER_MS) ||
            !finds_damage(self, number, &again) || strcmp(first.detail, again.detail) != 0)
            return;
    store_enter(self);
    if (self->openings == openings && !thread_should_stop(self->scrub.thread)) {
        if (strstr(first.detail, ".log ")) {
            save_logged_rows(self);
            problem_set(&first, ST_CORRUPT,
                        "%s. Its rows are being saved from memory. Check the disk, and restart",
                        first.detail);
        } else {
            store_add_remedy(&first);
        }
        store_note_damage(self, &first);
    }
    store_leave(self);
}

static void make_pass(store_t *self) {
    arena_t arena = {0};
    confirm_damage(self, 0);
    damage_scan_t scan = start_scan(self, &arena);
    for (size_t i = 0; scan.knows_files && i < scan.files.tables.count; i++) {
        const table_file_t *table = &scan.files.tables.items[i];
        size_t known = scan.damage.count;
        if (!thread_should_stop(self->scrub.thread))
            damage_scan_table(&scan, table, SST_ROWS);
        if (scan.damage.count > known)
            confirm_damage(self, table->number);
    }
    arena_free(&arena);
    self->scrub.passes++;
}

static void run(void *context) {
    store_t *self = context;
    int64_t every_ms = self->settings.scrub_every_s * SECOND_MS;
    int64_t pause_ms = MIN(every_ms, FIRST_PASS_AFTER_MS);
    for (; thread_pause(self->scrub.thread, pause_ms); pause_ms = every_ms)
        make_pass(self);
}

void store_start_scrub(store_t *self) {
    if (self->settings.scrub_every_s && self->settings.scrub_mb)
        thread_start(&self->scrub.thread, "sw-scrub", run, self);
}

scrub_progress_t store_scrub_progress(const store_t *self) {
    return (scrub_progress_t){self->scrub.bytes, self->scrub.passes};
}
