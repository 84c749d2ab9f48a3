#include "proto/model/links/code.h"

#include <stdlib.h>
#include <xxhash.h>

#include "proto/base/memory.h"
#include "proto/model/links/code_characters.h"
#include "proto/model/url/percent.h"
#include "proto/model/values/text.h"

enum {
    /* NFC shortens UTF-8 to a third at most. Its cost grows with the square of a run of marks. */
    UNCOMPOSED_MAX_BYTES = 3 * CODE_MAX_BYTES,
    REQUEST_MAX_BYTES = 4096,
    SLOT_KEY_USUAL_BYTES = 512,
};

/* Of valid UTF-8. */
static size_t count_characters(slice_t text) {
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += (text.ptr[i] & 0xc0) != 0x80;
    return count;
}

static status_t refuse_length(problem_t *problem) {
    return problem_set(problem, ST_INVALID_ALIAS, "An alias must have 1 to %d characters.",
                       CODE_MAX_CHARACTERS);
}

static status_t refuse_character(int32_t point, problem_t *problem) {
    const char *remedy = "Use letters, digits, emoji, \"-\", \"_\", \".\", \"~\" and \"/\".";
    if (point == ' ')
        return problem_set(problem, ST_INVALID_ALIAS, "An alias cannot contain a space. %s",
                           remedy);
    if (point > ' ' && point <= '~')
        return problem_set(problem, ST_INVALID_ALIAS, "An alias cannot contain '%c'. %s", point,
                           remedy);
    /* The character is given by number, because it may be invisible or reorder the message. */
    return problem_set(problem, ST_INVALID_ALIAS,
                       "An alias cannot contain the character U+%04X in that place. %s",
                       (unsigned)point, remedy);
}

static status_t check_characters(slice_t code, problem_t *problem) {
    int32_t points[CODE_MAX_CHARACTERS];
    size_t count = 0;
    while (code.len && count < CODE_MAX_CHARACTERS)
        points[count++] = text_take_character(&code);
    if (!count || code.len)
        return refuse_length(problem);
    size_t refused = code_characters_first_refused(points, count);
    return refused < count ? refuse_character(points[refused], problem) : ST_OK;
}

static status_t check_segments(slice_t code, problem_t *problem) {
    if (slice_starts_with(code, SLICE("/")) || slice_ends_with(code, SLICE("/")) ||
        slice_contains(code, SLICE("//")))
        return problem_set(problem, ST_INVALID_ALIAS,
                           "In an alias, \"/\" can only stand between two segments. Remove the "
                           "extra one.");
    for (slice_t rest = code; rest.len;) {
        slice_t segment = slice_cut(&rest, '/');
        if (slice_is(segment, ".") || slice_is(segment, ".."))
            return problem_set(problem, ST_INVALID_ALIAS,
                               "An alias cannot have \".\" or \"..\" as a segment, because "
                               "browsers remove those. Choose another.");
    }
    if (slice_ends_with(code, SLICE(".")))
        return problem_set(problem, ST_INVALID_ALIAS,
                           "An alias cannot end in \".\", which is taken for the end of a "
                           "sentence. Remove it.");
    return ST_OK;
}

/* Leaves ASCII uncopied. */
static status_t read_alias(arena_t *arena, slice_t *code, problem_t *problem) {
    if (code->len > UNCOMPOSED_MAX_BYTES)
        return refuse_length(problem);
    if (!text_compose(arena, code))
        return problem_set(problem, ST_INVALID_ALIAS,
                           "The alias is not valid UTF-8. Convert it and send it again.");
    TRY(check_characters(*code, problem));
    TRY(check_segments(*code, problem));
    if (code_is_reserved(*code)) {
        slice_t rest = *code;
        slice_t first = slice_cut(&rest, '/');
        return problem_set(problem, ST_RESERVED_ALIAS,
                           "\"%.*s\" is reserved for the service's own pages, as is all that is "
                           "under it. Choose another alias.",
                           SLICE_ARG(first));
    }
    return ST_OK;
}

status_t code_from_alias(arena_t *arena, slice_t typed, slice_t *code, problem_t *problem) {
    TRY(read_alias(arena, &typed, problem));
    *code = arena_copy(arena, typed);
    return ST_OK;
}

bool code_is_storable(slice_t code) {
    arena_t arena = {0};
    problem_t ignored;
    slice_t composed = code;
    bool is_storable =
        read_alias(&arena, &composed, &ignored) == ST_OK && slice_equal(composed, code);
    arena_free(&arena);
    return is_storable;
}

/* This list never grows: a new entry would hide somebody's link. New pages go under "-". */
bool code_is_reserved(slice_t code) {
    const slice_t reserved[] = {
        SLICE("api"),         SLICE("healthz"),    SLICE("readyz"),      SLICE("metrics"),
        SLICE("-"),           SLICE("robots.txt"), SLICE("favicon.ico"), SLICE("yourls-api.php"),
        SLICE(".well-known"),
    };
    slice_t first = slice_cut(&code, '/');
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (slice_equal_nocase(first, reserved[i]))
            return true;
    return false;
}

/* Removes the punctuation that follows a link which was pasted into a sentence. */
static slice_t without_trailing_punctuation(slice_t text) {
    while (text.len && slice_has(SLICE("/.,;:!)]"), text.ptr[text.len - 1]))
        text.len--;
    return text;
}

bool code_from_request(arena_t *arena, slice_t raw, slice_t *code) {
    if (raw.len > REQUEST_MAX_BYTES)
        return false;
    slice_t text = without_trailing_punctuation(percent_decode(arena, raw));
    if (text.len > UNCOMPOSED_MAX_BYTES || text_has_control(text) || !text_compose(arena, &text))
        return false;
    /* NFC turns a Greek question mark into ";". */
    text = without_trailing_punctuation(text);
    if (!text.len ||
        (text.len > CODE_MAX_CHARACTERS && count_characters(text) > CODE_MAX_CHARACTERS))
        return false;
    *code = text;
    return true;
}

slice_t code_fold(arena_t *arena, slice_t code) {
    return text_lower(arena, code);
}

unsigned code_slot(slice_t domain, slice_t code) {
    char usual[SLOT_KEY_USUAL_BYTES];
    size_t len = domain.len + 1 + code.len;
    char *key = len <= sizeof usual ? usual : memory_new(len);
    char *end = slice_copy_to(key, domain);
    *end++ = '/';
    for (size_t i = 0; i < code.len; i++)
        *end++ = ascii_lower(code.ptr[i]);
    unsigned slot = (unsigned)(XXH3_64bits(key, len) % SLOT_COUNT);
    if (key != usual)
        free(key);
    return slot;
}
