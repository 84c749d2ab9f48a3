/* RocksDB's options. Several of its defaults waste disk and memory, and one aborts. */
#include <stdlib.h>

#include "proto/base/memory.h"
#include "proto/config/memory_plan.h"
#include "storage/core/store_internal.h"

#define MIB ((size_t)1024 * 1024)

static char *merge_fully(void *store, const char *key, size_t key_len, const char *stored,
                         size_t stored_len, const char *const *operands, const size_t *lengths,
                         int operand_count, unsigned char *success, size_t *merged_len) {
    slice_t *values = memory_resize(NULL, ((size_t)operand_count + 1) * sizeof *values);
    size_t count = 0;
    if (stored)
        values[count++] = slice_at(stored, stored_len);
    for (int i = 0; i < operand_count; i++)
        values[count++] = slice_at(operands[i], lengths[i]);
    buffer_t merged = {0};
    buffer_reserve(&merged, 0);
    ((store_t *)store)->settings.merge(slice_at(key, key_len), values, count, &merged);
    free(values);
    *merged_len = merged.len;
    *success = 1;
    return merged.ptr;
}

static char *merge_operands(void *store, const char *key, size_t key_len,
                            const char *const *operands, const size_t *lengths, int count,
                            unsigned char *success, size_t *merged_len) {
    return merge_fully(store, key, key_len, NULL, 0, operands, lengths, count, success, merged_len);
}

static void free_merged(void *store, const char *value, size_t len) {
    (void)store;
    (void)len;
    free((void *)value);
}

static void keep_store(void *store) {
    (void)store;
}

static const char *merge_name(void *store) {
    (void)store;
    return "shortwire";
}

/* Sets options that the C API has no setter for. Takes ownership of `base`. */
static rocksdb_options_t *with_options(rocksdb_options_t *base, const char *text) {
    rocksdb_options_t *options = rocksdb_options_create();
    char *error = NULL;
    rocksdb_get_options_from_string(base, text, options, &error);
    INVARIANT(error == NULL);
    rocksdb_options_destroy(base);
    return options;
}

static rocksdb_options_t *database_options(void) {
    /* Preallocation takes 74 MiB of disk for an empty database. On a full disk, a write to the info
     * log trips an assertion in Debian's build, so nothing short of fatal is logged. */
    rocksdb_options_t *options = with_options(rocksdb_options_create(),
                                              "allow_fallocate=false;info_log_level=FATAL_LEVEL;"
                                              "stats_dump_period_sec=0;stats_persist_period_sec=0");
    /* This mode treats any damage in a log as its end. That is safe because store_verify_files has
     * already made sure that only an unfinished write is there, which the stricter modes would
     * sometimes refuse. */
    rocksdb_options_set_wal_recovery_mode(options, rocksdb_point_in_time_recovery);
    rocksdb_options_set_keep_log_file_num(options, 2);
    rocksdb_options_set_max_open_files(options, 1024);
    rocksdb_options_set_max_manifest_file_size(options, 16 * MIB);
    /* This bounds how much a start must replay. */
    rocksdb_options_set_max_total_wal_size(options, 48 * MIB);
    rocksdb_options_set_allow_concurrent_memtable_write(options, 0);
    return options;
}

/* Tunes for rows that are merged far more often than they are read. */
static rocksdb_options_t *for_merging(store_t *self, rocksdb_options_t *options) {
    options = with_options(options, "check_flush_compaction_key_order=false");
    /* Each compaction rewrites the busy rows, however many files it takes in. */
    rocksdb_options_set_level0_file_num_compaction_trigger(options, 6);
    rocksdb_options_set_merge_operator(
        options, rocksdb_mergeoperator_create(self, keep_store, merge_fully, merge_operands,
                                              free_merged, merge_name));
    return options;
}

/* Indexes and filters grow with the data, so they are partitioned and charged to the block
 * cache. */
static void keep_within_cache(rocksdb_block_based_table_options_t *tables) {
    rocksdb_block_based_options_set_cache_index_and_filter_blocks(tables, 1);
    rocksdb_block_based_options_set_index_type(
        tables, rocksdb_block_based_table_index_type_two_level_index_search);
    rocksdb_block_based_options_set_partition_filters(tables, 1);
    rocksdb_block_based_options_set_pin_l0_filter_and_index_blocks_in_cache(tables, 1);
}

/* Every write looks for its receipt. Receipts last only minutes, so their filters stay small and
 * are kept whole in memory, where a look-up costs a fraction. */
static void keep_filters_in_memory(rocksdb_block_based_table_options_t *tables) {
    rocksdb_block_based_options_set_cache_index_and_filter_blocks(tables, 0);
    rocksdb_block_based_options_set_partition_filters(tables, 0);
}

/* Debian's build checks every key that a look-up passes, so these options keep that number low. */
static void tune_for_look_ups(rocksdb_block_based_table_options_t *tables) {
    rocksdb_block_based_options_set_block_restart_interval(tables, 4);
    rocksdb_block_based_options_set_data_block_index_type(
        tables, rocksdb_block_based_table_data_block_index_type_binary_search_and_hash);
}

/* Each family fills one memtable while another is flushed. The two large families have twice the
 * room of the other two. */
static void size_write_buffers(const store_t *self, rocksdb_options_t *options, bool is_large) {
    enum { SHARES = 2 * (2 + 2 + 1 + 1), SHARES_IN_BASE_LEVEL = 32 };
    size_t total = self->settings.write_buffer_bytes;
    size_t share = (total ? total : memory_plan_usual().sizes[MEMORY_WRITE_BUFFERS]) / SHARES;
    rocksdb_options_set_write_buffer_size(options, is_large ? 2 * share : share);
    /* A few flushes are merged into the whole base level, so smaller ones need a smaller level. */
    rocksdb_options_set_max_bytes_for_level_base(options, SHARES_IN_BASE_LEVEL * share);
}

rocksdb_options_t *store_tune(store_t *self, family_t family) {
    rocksdb_options_t *options = database_options();
    /* The first two bytes of a key name its kind, and rows of one kind are written in order. With
     * this hint, an insert searches from the last key of its kind. RocksDB 7 then corrupts its
     * memtable on a range delete that starts at such a prefix, so the journal forbids those. */
    if (family == FAMILY_DERIVED)
        options = with_options(options, "memtable_insert_with_hint_prefix_extractor=fixed:2");
    bool is_large = family == FAMILY_RECORDS || family == FAMILY_DERIVED;
    bool is_merged = family == FAMILY_DERIVED && self->settings.merge;
    size_write_buffers(self, options, is_large);
    rocksdb_options_set_compression(options,
                                    is_large ? rocksdb_lz4_compression : rocksdb_no_compression);
    rocksdb_options_set_level_compaction_dynamic_level_bytes(options, 1);
    /* Every tenant and tag grows at its own place, so a compaction rewrites most of a level. */
    if (family == FAMILY_DERIVED)
        rocksdb_options_set_level0_file_num_compaction_trigger(options, 8);
    if (is_large && self->settings.merge) {
        /* The analytics store writes at one end of its key range, and small files keep compaction
         * there. The newest files are rewritten too soon to be worth compressing. Its records are
         * seldom read, so they get the stronger compression. */
        rocksdb_options_set_target_file_size_base(options, 8 * MIB);
        int by_level[] = {rocksdb_no_compression,
                          is_merged ? rocksdb_lz4_compression : rocksdb_zstd_compression};
        rocksdb_options_set_compression_per_level(options, by_level, COUNT_OF(by_level));
        options = with_options(options, "compression_opts={level=1}");
    }

    rocksdb_block_based_table_options_t *tables = rocksdb_block_based_options_create();
    rocksdb_block_based_options_set_block_cache(tables, self->block_cache);
    /* Debian's build computes the default, CRC32C, in software. */
    enum { CHECKSUM_XXH3 = 4 };
    rocksdb_block_based_options_set_checksum(tables, CHECKSUM_XXH3);
    /* Debian 13's RocksDB would write format 6, which Debian 12's cannot read. Backups and replicas
     * carry tables between them. storage/formats/sst_file.h reads what these options produce. */
    rocksdb_block_based_options_set_format_version(tables, 5);
    keep_within_cache(tables);
    if (family == FAMILY_RECEIPTS)
        keep_filters_in_memory(tables);
    /* Derived rows are mostly scanned and seldom looked up, so larger blocks suit them. */
    if (family == FAMILY_DERIVED)
        rocksdb_block_based_options_set_block_size(tables, (size_t)16 * 1024);
    if (family == FAMILY_RECORDS)
        tune_for_look_ups(tables);
    if (family == FAMILY_RECORDS || family == FAMILY_RECEIPTS) {
        /* Most look-ups on the write path expect to find nothing. */
        rocksdb_block_based_options_set_filter_policy(tables,
                                                      rocksdb_filterpolicy_create_bloom_full(10));
        rocksdb_options_set_memtable_prefix_bloom_size_ratio(options, 0.02);
        rocksdb_options_set_memtable_whole_key_filtering(options, 1);
    }
    rocksdb_options_set_block_based_table_factory(options, tables);
    rocksdb_block_based_options_destroy(tables);
    return is_merged ? for_merging(self, options) : options;
}
