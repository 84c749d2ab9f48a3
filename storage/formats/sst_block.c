#include "storage/formats/sst_block.h"

#include <lz4.h>
#include <xxhash.h>
#include <zstd.h>

enum { UNCOMPRESSED = 0, COMPRESSED_LZ4 = 4, COMPRESSED_ZSTD = 7 };

block_handle_t block_take_handle(bytes_reader_t *reader) {
    uint64_t offset = bytes_take_varint(reader);
    return (block_handle_t){offset, bytes_take_varint(reader)};
}

bool block_is_intact(slice_t stored, uint32_t modifier) {
    if (stored.len < BLOCK_TRAILER_BYTES)
        return false;
    size_t size = stored.len - BLOCK_TRAILER_BYTES;
    uint32_t compression = (uint8_t)stored.ptr[size];
    if (compression != UNCOMPRESSED && compression != COMPRESSED_LZ4 &&
        compression != COMPRESSED_ZSTD)
        return false;
    uint32_t checksum = (uint32_t)XXH3_64bits(stored.ptr, size) ^ compression * 0x6B9083D9U;
    return checksum + modifier == (uint32_t)bytes_fixed_at(stored, size + 1, 4);
}

static bool decompress(slice_t stored, buffer_t *content) {
    bytes_reader_t reader = {.rest = slice_head(stored, stored.len - BLOCK_TRAILER_BYTES)};
    uint64_t compression = bytes_fixed_at(stored, reader.rest.len, 1);
    content->len = 0;
    if (compression == UNCOMPRESSED) {
        buffer_add(content, reader.rest);
        return true;
    }
    uint64_t size = bytes_take_varint(&reader);
    if (size > BLOCK_MAX_BYTES)
        return false;
    char *place = buffer_reserve(content, size);
    slice_t packed = reader.rest;
    content->len = size;
    return compression == COMPRESSED_ZSTD
               ? ZSTD_decompress(place, size, packed.ptr, packed.len) == size
               : LZ4_decompress_safe(packed.ptr, place, (int)packed.len, (int)size) == (int)size;
}

bool block_start(block_t *self, slice_t stored) {
    enum { COUNT_BYTES = 4, BUCKET_COUNT_BYTES = 2 };
    const uint64_t has_hash_index = 1U << 31;
    self->entries = (bytes_reader_t){.has_failed = true};
    self->key.len = 0;
    if (!decompress(stored, &self->content) || self->content.len < 2 * (size_t)COUNT_BYTES)
        return false;
    /* The entries are followed by offsets to some of them, perhaps a hash index, and a count. */
    slice_t content = buffer_slice(&self->content);
    uint64_t count = bytes_fixed_at(content, content.len - COUNT_BYTES, COUNT_BYTES);
    uint64_t tail = COUNT_BYTES + (count & ~has_hash_index) * COUNT_BYTES;
    if (count & has_hash_index)
        tail += BUCKET_COUNT_BYTES + bytes_fixed_at(content,
                                                    content.len - COUNT_BYTES - BUCKET_COUNT_BYTES,
                                                    BUCKET_COUNT_BYTES);
    if (tail > content.len)
        return false;
    self->entries = (bytes_reader_t){.rest = slice_head(content, content.len - tail)};
    return true;
}

void block_free(block_t *self) {
    buffer_free(&self->content);
    buffer_free(&self->key);
}

bool block_next(block_t *self, slice_t *key, slice_t *value) {
    bytes_reader_t *entries = &self->entries;
    if (!entries->rest.len)
        return false;
    uint64_t shared = bytes_take_varint(entries);
    uint64_t own = bytes_take_varint(entries);
    uint64_t value_len = bytes_take_varint(entries);
    if (shared > self->key.len)
        *entries = (bytes_reader_t){.has_failed = true};
    else
        self->key.len = shared;
    buffer_add(&self->key, bytes_take(entries, own));
    *key = buffer_slice(&self->key);
    *value = bytes_take(entries, value_len);
    return !entries->has_failed;
}

/* An index block stores no value lengths. An entry whose key shares a prefix with the previous key
 * describes the adjacent block, and stores only the difference in size, zigzag-encoded. */
bool block_next_handle(block_t *self, block_handle_t *handle) {
    bytes_reader_t *entries = &self->entries;
    if (!entries->rest.len)
        return false;
    uint64_t shared = bytes_take_varint(entries);
    bytes_take_string(entries);
    if (shared) {
        uint64_t difference = bytes_take_varint(entries);
        self->handle.offset += self->handle.size + BLOCK_TRAILER_BYTES;
        self->handle.size += difference >> 1 ^ -(difference & 1);
    } else {
        self->handle = block_take_handle(entries);
    }
    *handle = self->handle;
    return !entries->has_failed;
}
