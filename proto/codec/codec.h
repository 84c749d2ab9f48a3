/* Records as msgpack, for the wire and the disk alike.
 *
 * A record is a map from small integer tags to values. Zero, false and empty values are left out,
 * and tags that a reader does not know are skipped, so fields can be added. A tag is never reused.
 *
 *     #define POINT_FIELDS(F, R) F(R, 1, i64, x) F(R, 2, text, label)
 *     RECORD(point, POINT_FIELDS);     declares point_t and point_type
 *     LIST(point);                     declares point_list_t and point_list_type
 */
#ifndef PROTO_CODEC_CODEC_H
#define PROTO_CODEC_CODEC_H

#include "proto/base/arena.h"
#include "proto/base/buffer.h"
#include "proto/base/memory.h"

typedef enum {
    CODEC_U64,
    CODEC_I64,
    CODEC_FLAG,
    CODEC_TEXT,
    CODEC_BYTES,
    CODEC_LIST,
    CODEC_RECORD
} codec_kind_t;

typedef struct codec_type codec_type_t;

typedef struct {
    unsigned tag;
    const char *name;
    const codec_type_t *type;
    size_t offset;
} codec_field_t;

struct codec_type {
    codec_kind_t kind;
    const char *name;
    size_t size;
    const codec_type_t *item;    /* of a list */
    const codec_field_t *fields; /* of a record */
    size_t field_count;
};

#define CODEC_TYPE(name, kind, item, fields, count)                                                \
    __attribute__((unused)) static const codec_type_t name##_type = {                              \
        kind, #name, sizeof(name##_t), item, fields, count}

/* A row may go on after the name, with columns for other readers of its table. */
#define CODEC_MEMBER(record, tag, type, name, ...) type##_t name;
#define CODEC_FIELD(record, tag, type, name) {tag, #name, &type##_type, offsetof(record##_t, name)},
#define CODEC_FIELD_BY_TAG(record, tag, type, name, ...)                                           \
    [(tag)-1] = CODEC_FIELD(record, tag, type, name)
#define CODEC_ONE(...) 1,
#define CODEC_RECORD_OF(name, FIELDS, AS_FIELD)                                                    \
    typedef struct {                                                                               \
        FIELDS(CODEC_MEMBER, name)                                                                 \
    } name##_t;                                                                                    \
    static const codec_field_t name##_fields[] = {FIELDS(AS_FIELD, name)};                         \
    CODEC_TYPE(name, CODEC_RECORD, NULL, name##_fields, COUNT_OF(name##_fields))
#define RECORD(name, FIELDS) CODEC_RECORD_OF(name, FIELDS, CODEC_FIELD)
/* Fields are written in the order of their rows. This writes them in the order of their tags. */
#define RECORD_IN_TAG_ORDER(name, FIELDS)                                                          \
    CODEC_RECORD_OF(name, FIELDS, CODEC_FIELD_BY_TAG);                                             \
    _Static_assert(COUNT_OF(name##_fields) == sizeof((char[]){FIELDS(CODEC_ONE, name)}),           \
                   "the tags must run from 1 without a gap")

/* Another encoding of the record `base`, with some of its fields under other tags. */
#define CODEC_SAME_TYPE(record, tag, type, name)                                                   \
    _Static_assert(_Generic((record##_t){0}.name, type##_t : 1, default : 0), #name);
#define RECORD_VIEW(name, base, FIELDS)                                                            \
    typedef base##_t name##_t;                                                                     \
    FIELDS(CODEC_SAME_TYPE, name)                                                                  \
    static const codec_field_t name##_fields[] = {FIELDS(CODEC_FIELD, name)};                      \
    CODEC_TYPE(name, CODEC_RECORD, NULL, name##_fields, COUNT_OF(name##_fields))

#define LIST(name)                                                                                 \
    typedef struct {                                                                               \
        name##_t *items;                                                                           \
        size_t count;                                                                              \
    } name##_list_t;                                                                               \
    CODEC_TYPE(name##_list, CODEC_LIST, &name##_type, NULL, 0)

typedef uint64_t u64_t;
typedef int64_t i64_t;
typedef bool flag_t;
typedef slice_t text_t; /* checked to be UTF-8 */
typedef slice_t bytes_t;
typedef struct {
    char unused;
} nothing_t;

CODEC_TYPE(u64, CODEC_U64, NULL, NULL, 0);
CODEC_TYPE(i64, CODEC_I64, NULL, NULL, 0);
CODEC_TYPE(flag, CODEC_FLAG, NULL, NULL, 0);
CODEC_TYPE(text, CODEC_TEXT, NULL, NULL, 0);
CODEC_TYPE(bytes, CODEC_BYTES, NULL, NULL, 0);
CODEC_TYPE(nothing, CODEC_RECORD, NULL, NULL, 0);
LIST(u64);
LIST(i64);
LIST(text);
LIST(bytes);

/* Whether it is zero, false or empty, and so would be left out. */
bool codec_is_empty(const codec_type_t *type, const void *value);
bool u64_list_has(u64_list_t list, uint64_t number);

void codec_write(buffer_t *out, const codec_type_t *type, const void *value);
slice_t codec_encode(arena_t *arena, const codec_type_t *type, const void *value);
/* False unless `bytes` is exactly one value of that type; no bytes at all is an empty record. Texts
 * and bytes in the result point into `bytes`, and lists are in `arena`. Safe for any input. */
bool codec_decode(arena_t *arena, const codec_type_t *type, slice_t bytes, void *value);

/* The same by a type's name, with the pointer checked by the compiler. */
#define ENCODE(arena, name, value) codec_encode(arena, &name##_type, (const name##_t *){value})
#define DECODE(arena, name, bytes, value)                                                          \
    codec_decode(arena, &name##_type, bytes, (name##_t *){value})

#endif
