/* A table is its data blocks from offset 0 on, other blocks, a block that names those (the
 * metaindex), and a footer. */
#include "storage/formats/sst_file.h"

#include "storage/formats/sst_block.h"

#define MAGIC 0x88E241B785F4CFF7U

enum { FOOTER_BYTES = 53, AT_FORMAT = 41, AT_MAGIC = 45, CHECKSUM_XXH3 = 4, KEY_SUFFIX_BYTES = 8 };
enum { FORMAT_6_AT_BASE = 9, FORMAT_6_AT_METAINDEX_SIZE = 13 };

typedef struct {
    disk_file_t *file;
    sst_depth_t depth;
    row_visit_fn *visit; /* NULL when only verifying */
    void *context;
    uint32_t checksum_base;
    block_handle_t index;
    sst_scan_t scan;
    bool has_lost_index; /* so not every data block was found */
} reader_t;

static bool note_damage(reader_t *self, uint64_t offset) {
    if (!self->scan.damaged_parts++)
        self->scan.first_damage = offset;
    return false;
}

static uint32_t modifier_at(const reader_t *self, uint64_t offset) {
    return self->checksum_base ? self->checksum_base ^ (uint32_t)(offset + (offset >> 32)) : 0;
}

/* With a NULL `block`, it only verifies. */
static bool load(reader_t *self, block_handle_t handle, block_t *block) {
    slice_t stored;
    return (handle.size <= BLOCK_MAX_BYTES &&
            disk_file_read(self->file, handle.offset, handle.size + BLOCK_TRAILER_BYTES, &stored) &&
            block_is_intact(stored, modifier_at(self, handle.offset)) &&
            (!block || block_start(block, stored))) ||
           note_damage(self, handle.offset);
}

/* A stored key ends with the row's kind and sequence number. */
static bool next_row(const reader_t *self, block_t *block, row_t *row) {
    slice_t key, value;
    if (!block_next(block, &key, &value))
        return false;
    size_t len = key.len - KEY_SUFFIX_BYTES;
    uint64_t suffix = bytes_fixed_at(key, len, KEY_SUFFIX_BYTES);
    *row = (row_t){self->scan.family, suffix >> 8, (row_kind_t)(suffix & 0xFF),
                   slice_head(key, len), value};
    block->entries.has_failed =
        key.len <= KEY_SUFFIX_BYTES || (row->kind > ROW_MERGE && row->kind != ROW_DELETE_RANGE);
    return !block->entries.has_failed;
}

static void read_rows(reader_t *self, block_handle_t handle) {
    block_t block = {0};
    if (load(self, handle, self->visit ? &block : NULL) && self->visit) {
        for (row_t row; next_row(self, &block, &row);)
            self->visit(self->context, &row);
        if (block.entries.has_failed)
            note_damage(self, handle.offset);
    }
    block_free(&block);
}

static void verify_block(reader_t *self, block_handle_t handle) {
    load(self, handle, NULL);
}

typedef void part_fn(reader_t *self, block_handle_t handle);

/* Reads a block of handles, and goes on to the parts that it lists if `depth` calls for them. */
static bool follow(reader_t *self, block_handle_t handle, sst_depth_t depth, part_fn *each) {
    block_t block = {0};
    bool is_intact = load(self, handle, &block);
    for (block_handle_t part; self->depth >= depth && block_next_handle(&block, &part);)
        each(self, part);
    if (is_intact && block.entries.has_failed)
        is_intact = note_damage(self, handle.offset);
    block_free(&block);
    return is_intact;
}

static void read_index_partition(reader_t *self, block_handle_t handle) {
    self->has_lost_index |= !follow(self, handle, SST_ROWS, read_rows);
}

static void read_properties(reader_t *self, block_handle_t handle) {
    block_t block = {0};
    load(self, handle, &block);
    for (slice_t name, value; !self->scan.knows_family && block_next(&block, &name, &value);) {
        self->scan.knows_family = slice_is(name, "rocksdb.column.family.id");
        if (self->scan.knows_family)
            self->scan.family = bytes_take_varint(&(bytes_reader_t){.rest = value});
    }
    block_free(&block);
}

static void read_metaindex(reader_t *self, block_handle_t handle) {
    block_t block = {0};
    load(self, handle, &block);
    for (slice_t name, value; block_next(&block, &name, &value);) {
        block_handle_t part = block_take_handle(&(bytes_reader_t){.rest = value});
        if (slice_is(name, "rocksdb.index"))
            self->index = part;
        else if (slice_is(name, "rocksdb.properties"))
            read_properties(self, part);
        else if (slice_is(name, "rocksdb.range_del"))
            read_rows(self, part);
        else if (slice_starts_with(name, SLICE("partitionedfilter.")))
            follow(self, part, SST_PARTITIONS, verify_block);
        else
            verify_block(self, part);
    }
    block_free(&block);
}

/* Format 5's footer has no checksum, so only the values that we write are accepted. */
static bool read_footer(reader_t *self, block_handle_t *metaindex) {
    uint64_t size = disk_file_size(self->file);
    uint64_t offset = size < FOOTER_BYTES ? 0 : size - FOOTER_BYTES;
    slice_t footer;
    if (!disk_file_read(self->file, offset, FOOTER_BYTES, &footer) ||
        footer.ptr[0] != CHECKSUM_XXH3 || bytes_fixed_at(footer, AT_MAGIC, 8) != MAGIC)
        return note_damage(self, offset);
    uint64_t format = bytes_fixed_at(footer, AT_FORMAT, 4);
    if (format == 6) {
        self->checksum_base = (uint32_t)bytes_fixed_at(footer, FORMAT_6_AT_BASE, 4);
        metaindex->size = bytes_fixed_at(footer, FORMAT_6_AT_METAINDEX_SIZE, 4);
        metaindex->offset = offset - BLOCK_TRAILER_BYTES - metaindex->size;
        return true;
    }
    bytes_reader_t handles = {.rest = slice_skip(footer, 1)};
    *metaindex = block_take_handle(&handles);
    self->index = block_take_handle(&handles);
    return format == 5 || note_damage(self, offset);
}

static void read_table(reader_t *self) {
    block_handle_t metaindex;
    if (!read_footer(self, &metaindex)) {
        self->has_lost_index = true;
        return;
    }
    read_metaindex(self, metaindex);
    if (!follow(self, self->index, SST_PARTITIONS, read_index_partition))
        self->has_lost_index = true;
}

/* Finds the end of a block without the index: it is the first position that holds the checksum of
 * the bytes before it. */
static bool find_block(reader_t *self, uint64_t offset, block_handle_t *handle) {
    enum { MAX_SEARCHED_BYTES = 1024 * 1024 };
    uint64_t left = disk_file_size(self->file) - offset;
    slice_t stored;
    for (uint64_t len = BLOCK_TRAILER_BYTES + 1; len <= left && len <= MAX_SEARCHED_BYTES; len++) {
        if (!disk_file_read(self->file, offset, len, &stored))
            return false;
        *handle = (block_handle_t){offset, len - BLOCK_TRAILER_BYTES};
        if (block_is_intact(stored, modifier_at(self, offset)))
            return true;
    }
    return false;
}

/* Keys rise through the data blocks, which distinguishes them from the blocks that follow them. */
static bool continues_rows(reader_t *self, block_handle_t handle, buffer_t *last_key) {
    block_t block = {0};
    bool is_rising = load(self, handle, &block) && block.entries.rest.len;
    for (row_t row; is_rising && next_row(self, &block, &row);) {
        is_rising =
            row.kind != ROW_DELETE_RANGE && slice_compare(row.key, buffer_slice(last_key)) >= 0;
        last_key->len = 0;
        buffer_add(last_key, row.key);
    }
    is_rising &= !block.entries.has_failed;
    block_free(&block);
    return is_rising;
}

static void read_without_index(reader_t *self) {
    buffer_t last_key = {0};
    block_handle_t handle;
    for (uint64_t offset = 0;
         find_block(self, offset, &handle) && continues_rows(self, handle, &last_key);
         offset += handle.size + BLOCK_TRAILER_BYTES)
        read_rows(self, handle);
    buffer_free(&last_key);
}

sst_scan_t sst_verify(disk_file_t *file, sst_depth_t depth) {
    reader_t self = {.file = file, .depth = depth};
    read_table(&self);
    return self.scan;
}

sst_scan_t sst_read(disk_file_t *file, uint64_t family, row_visit_fn *visit, void *context) {
    reader_t self = {file, SST_ROWS, visit, context,
                     .scan = {.knows_family = true, .family = family}};
    read_table(&self);
    if (self.has_lost_index)
        read_without_index(&self);
    return self.scan;
}
