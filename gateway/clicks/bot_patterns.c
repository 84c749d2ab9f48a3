/* The patterns form a trie, so a match costs about one step for each byte of the user agent,
 * however many patterns there are. */
#include "gateway/clicks/bot_patterns.h"

#include <stdlib.h>

#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/base/memory.h"
#include "proto/model/values/text.h"

enum {
    FILE_MAX_BYTES = 256 * 1024,
    PATTERN_MIN_BYTES = 2,
    PATTERN_MAX_BYTES = 256,
    AGENT_MAX_BYTES = 1024,
};

/* Nodes refer to each other by index, and 0 means none. */
typedef struct {
    uint32_t first_child, next_sibling;
    char byte;
    bool ends_pattern;
} node_t;

struct bot_patterns {
    uint32_t roots[1 << 16]; /* by the first two bytes */
    uint32_t count;
    node_t nodes[];
};

static size_t root_of(const char *text) {
    return (size_t)(uint8_t)ascii_lower(text[0]) << 8 | (uint8_t)ascii_lower(text[1]);
}

static uint32_t child_of(const bot_patterns_t *self, uint32_t node, char byte) {
    uint32_t child = self->nodes[node].first_child;
    while (child && self->nodes[child].byte != ascii_lower(byte))
        child = self->nodes[child].next_sibling;
    return child;
}

static void add(bot_patterns_t *self, slice_t pattern) {
    uint32_t *root = &self->roots[root_of(pattern.ptr)];
    if (!*root)
        *root = ++self->count;
    uint32_t node = *root;
    for (size_t i = PATTERN_MIN_BYTES; i < pattern.len; i++) {
        uint32_t child = child_of(self, node, pattern.ptr[i]);
        if (!child) {
            child = ++self->count;
            self->nodes[child] = (node_t){.next_sibling = self->nodes[node].first_child,
                                          .byte = ascii_lower(pattern.ptr[i])};
            self->nodes[node].first_child = child;
        }
        node = child;
    }
    self->nodes[node].ends_pattern = true;
}

static status_t add_lines(bot_patterns_t *self, const char *path, slice_t rest,
                          problem_t *problem) {
    if (slice_starts_with(rest, SLICE("\xEF\xBB\xBF")))
        rest = slice_skip(rest, 3);
    size_t count = 0;
    for (int number = 1; rest.len; number++) {
        slice_t line = slice_trim(slice_cut(&rest, '\n'));
        if (!line.len || line.ptr[0] == '#')
            continue;
        if (line.len < PATTERN_MIN_BYTES || line.len > PATTERN_MAX_BYTES || !slice_is_utf8(line) ||
            text_has_control(line))
            return problem_set(problem, ST_BAD_REQUEST,
                               "%s, line %d: a pattern is %d to %d bytes of UTF-8 without control "
                               "characters",
                               path, number, PATTERN_MIN_BYTES, PATTERN_MAX_BYTES);
        add(self, line);
        count++;
    }
    log_info("clicks", "bot patterns from %s: %zu", path, count);
    return ST_OK;
}

bot_patterns_t *bot_patterns_load(const char *path, problem_t *problem) {
    arena_t arena = {0};
    slice_t content;
    bot_patterns_t *self = NULL;
    if (file_read(&arena, path, FILE_MAX_BYTES, &content, problem) == ST_OK) {
        self = memory_new(sizeof *self + (content.len + 1) * sizeof(node_t));
        if (add_lines(self, path, content, problem) != ST_OK)
            bot_patterns_destroy(&self);
    }
    arena_free(&arena);
    if (!self)
        problem_set(problem, ST_BAD_REQUEST, "--bot-patterns: %s", problem->detail);
    return self;
}

void bot_patterns_destroy(bot_patterns_t **self_p) {
    free(*self_p);
    *self_p = NULL;
}

bool bot_patterns_match(const bot_patterns_t *self, slice_t user_agent) {
    slice_t agent = slice_head(user_agent, AGENT_MAX_BYTES);
    for (size_t start = 0; self && start + PATTERN_MIN_BYTES <= agent.len; start++) {
        uint32_t node = self->roots[root_of(agent.ptr + start)];
        for (size_t i = start + PATTERN_MIN_BYTES; node; i++) {
            if (self->nodes[node].ends_pattern)
                return true;
            node = i < agent.len ? child_of(self, node, agent.ptr[i]) : 0;
        }
    }
    return false;
}
