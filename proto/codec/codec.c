#include "proto/codec/codec.h"

#include <msgpack.h>
#include <pthread.h>

#include "proto/codec/msgpack_guard.h"

/* An empty record is one byte on the wire but a whole struct in memory. */
enum { MAX_DECODED_BYTES = 64 * 1024 * 1024 };

/* The layout that every LIST has. */
typedef struct {
    char *items;
    size_t count;
} any_list_t;

/* What each thread reuses between calls. */
typedef struct {
    msgpack_zone zone;
    buffer_t output;
} scratch_t;

static pthread_key_t scratch_key;

static void free_scratch(void *block) {
    scratch_t *scratch = block;
    msgpack_zone_destroy(&scratch->zone);
    buffer_free(&scratch->output);
    free(scratch);
}

__attribute__((constructor)) static void make_scratch_key(void) {
    int error = pthread_key_create(&scratch_key, free_scratch);
    INVARIANT(error == 0);
}

static scratch_t *own_scratch(void) {
    scratch_t *scratch = pthread_getspecific(scratch_key);
    if (!scratch) {
        scratch = memory_new(sizeof *scratch);
        bool made = msgpack_zone_init(&scratch->zone, 2048);
        INVARIANT(made);
        pthread_setspecific(scratch_key, scratch);
    }
    return scratch;
}

static any_list_t list_at(const void *value) {
    any_list_t list;
    memcpy(&list, value, sizeof list);
    return list;
}

/* The recursion in this file follows our own types, which are a few levels deep. */
/* NOLINTBEGIN(misc-no-recursion) */

static bool is_empty_record(const codec_type_t *type, const char *record);

static inline bool is_empty(const codec_type_t *type, const void *value) {
    switch (type->kind) {
    case CODEC_U64:
    case CODEC_I64:
        return *(const uint64_t *)value == 0;
    case CODEC_FLAG:
        return !*(const bool *)value;
    case CODEC_TEXT:
    case CODEC_BYTES:
        return ((const slice_t *)value)->len == 0;
    case CODEC_LIST:
        return list_at(value).count == 0;
    case CODEC_RECORD:
        break;
    }
    return is_empty_record(type, value);
}

static bool is_empty_record(const codec_type_t *type, const char *record) {
    for (size_t i = 0; i < type->field_count; i++)
        if (!is_empty(type->fields[i].type, record + type->fields[i].offset))
            return false;
    return true;
}

bool codec_is_empty(const codec_type_t *type, const void *value) {
    return is_empty(type, value);
}

static inline int write_to_buffer(void *buffer, const char *bytes, size_t len) {
    buffer_t *out = buffer;
    if (!len)
        return 0;
    memcpy(len <= out->capacity - out->len ? out->ptr + out->len : buffer_reserve(out, len), bytes,
           len);
    out->len += len;
    return 0;
}

/* Each value gets a new packer, so that the compiler knows the callback and can inline it. */
#define PACKER(out) (&(msgpack_packer){out, write_to_buffer})

static void pack_record(buffer_t *out, const codec_type_t *type, const char *record) {
    INVARIANT(type->field_count <= 64);
    uint64_t present = 0;
    size_t count = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        uint64_t is_present = !is_empty(type->fields[i].type, record + type->fields[i].offset);
        present |= is_present << i;
        count += is_present;
    }
    msgpack_pack_map(PACKER(out), count);
    for (; present; present &= present - 1) {
        const codec_field_t *field = &type->fields[__builtin_ctzll(present)];
        msgpack_pack_unsigned_int(PACKER(out), field->tag);
        codec_write(out, field->type, record + field->offset);
    }
}

__attribute__((flatten)) void codec_write(buffer_t *out, const codec_type_t *type,
                                          const void *value) {
    const slice_t *slice = value;
    switch (type->kind) {
    case CODEC_U64:
        msgpack_pack_uint64(PACKER(out), *(const uint64_t *)value);
        break;
    case CODEC_I64:
        msgpack_pack_int64(PACKER(out), *(const int64_t *)value);
        break;
    case CODEC_FLAG:
        (*(const bool *)value ? msgpack_pack_true : msgpack_pack_false)(PACKER(out));
        break;
    case CODEC_TEXT:
        msgpack_pack_str(PACKER(out), slice->len);
        write_to_buffer(out, slice->ptr, slice->len);
        break;
    case CODEC_BYTES:
        msgpack_pack_bin(PACKER(out), slice->len);
        write_to_buffer(out, slice->ptr, slice->len);
        break;
    case CODEC_LIST: {
        any_list_t list = list_at(value);
        msgpack_pack_array(PACKER(out), list.count);
        for (size_t i = 0; i < list.count; i++)
            codec_write(out, type->item, list.items + i * type->item->size);
        break;
    }
    case CODEC_RECORD:
        pack_record(out, type, value);
        break;
    }
}

typedef struct {
    arena_t *arena;
    size_t bytes_left;
} reader_t;

static bool unpack(reader_t *reader, const codec_type_t *type, const msgpack_object *object,
                   void *value);

static bool unpack_list(reader_t *reader, const codec_type_t *item, msgpack_object_array array,
                        void *value) {
    size_t size = array.size * item->size;
    if (size > reader->bytes_left)
        return false;
    reader->bytes_left -= size;
    any_list_t list = {arena_alloc(reader->arena, size), array.size};
    memcpy(value, &list, sizeof list);
    for (size_t i = 0; i < list.count; i++)
        if (!unpack(reader, item, &array.ptr[i], list.items + i * item->size))
            return false;
    return true;
}

static const codec_field_t *field_with(const codec_type_t *type, uint64_t tag) {
    /* Most records number their fields in order. */
    if (tag - 1 < type->field_count && type->fields[tag - 1].tag == tag)
        return &type->fields[tag - 1];
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].tag == tag)
            return &type->fields[i];
    return NULL;
}

static bool unpack_record(reader_t *reader, const codec_type_t *type, msgpack_object_map map,
                          char *record) {
    for (size_t i = 0; i < map.size; i++) {
        const msgpack_object_kv *pair = &map.ptr[i];
        if (pair->key.type != MSGPACK_OBJECT_POSITIVE_INTEGER)
            return false;
        const codec_field_t *field = field_with(type, pair->key.via.u64);
        if (field && !unpack(reader, field->type, &pair->val, record + field->offset))
            return false;
    }
    return true;
}

static bool unpack(reader_t *reader, const codec_type_t *type, const msgpack_object *object,
                   void *value) {
    switch (object->type) {
    case MSGPACK_OBJECT_NIL:
        return true;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        if (type->kind != CODEC_U64 && (type->kind != CODEC_I64 || object->via.u64 > INT64_MAX))
            return false;
        *(uint64_t *)value = object->via.u64;
        return true;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        if (type->kind == CODEC_I64)
            *(int64_t *)value = object->via.i64;
        return type->kind == CODEC_I64;
    case MSGPACK_OBJECT_BOOLEAN:
        if (type->kind == CODEC_FLAG)
            *(bool *)value = object->via.boolean;
        return type->kind == CODEC_FLAG;
    case MSGPACK_OBJECT_STR:
        if (type->kind != CODEC_TEXT)
            return false;
        *(slice_t *)value = slice_at(object->via.str.ptr, object->via.str.size);
        return slice_is_utf8(*(slice_t *)value);
    case MSGPACK_OBJECT_BIN:
        if (type->kind == CODEC_BYTES)
            *(slice_t *)value = slice_at(object->via.bin.ptr, object->via.bin.size);
        return type->kind == CODEC_BYTES;
    case MSGPACK_OBJECT_ARRAY:
        return type->kind == CODEC_LIST &&
               unpack_list(reader, type->item, object->via.array, value);
    case MSGPACK_OBJECT_MAP:
        return type->kind == CODEC_RECORD && unpack_record(reader, type, object->via.map, value);
    default:
        return false;
    }
}

/* NOLINTEND(misc-no-recursion) */

bool u64_list_has(u64_list_t list, uint64_t number) {
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] == number)
            return true;
    return false;
}

slice_t codec_encode(arena_t *arena, const codec_type_t *type, const void *value) {
    buffer_t *output = &own_scratch()->output;
    codec_write(output, type, value);
    slice_t encoded = arena_copy(arena, buffer_slice(output));
    buffer_clear(output);
    return encoded;
}

bool codec_decode(arena_t *arena, const codec_type_t *type, slice_t bytes, void *value) {
    memset(value, 0, type->size);
    if (bytes.len == 0)
        return type->kind == CODEC_RECORD;
    if (!msgpack_is_safe(bytes))
        return false;
    msgpack_zone *zone = &own_scratch()->zone;
    msgpack_object object;
    reader_t reader = {arena, MAX_DECODED_BYTES};
    bool decoded =
        msgpack_unpack(bytes.ptr, bytes.len, NULL, zone, &object) == MSGPACK_UNPACK_SUCCESS &&
        unpack(&reader, type, &object, value);
    msgpack_zone_clear(zone);
    return decoded;
}
