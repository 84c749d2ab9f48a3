#include "actors/checker/robots.h"

#include "proto/base/buffer.h"
#include "proto/model/url/percent.h"

/* Parsed rules have one line each: + for Allow or - for Disallow, and then the pattern. */
enum { RULES_MAX_BYTES = 16 * 1024 };

typedef struct {
    buffer_t rules;
    bool is_present;
    bool is_current;
} agent_rules_t;

static slice_t take_line(slice_t *rest) {
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != '\n' && rest->ptr[len] != '\r')
        len++;
    slice_t line = slice_head(*rest, len);
    *rest = slice_skip(*rest, len + 1);
    return slice_cut(&line, '#');
}

static void add_rule(agent_rules_t *self, bool allows, slice_t pattern) {
    if (self->is_current && pattern.len && self->rules.len + pattern.len < RULES_MAX_BYTES)
        buffer_printf(&self->rules, "%c%.*s\n", allows ? '+' : '-', SLICE_ARG(pattern));
}

static void add_agent(agent_rules_t *self, bool is_match, bool starts_group) {
    self->is_current = is_match || (self->is_current && !starts_group);
    self->is_present |= is_match;
}

slice_t robots_parse(arena_t *arena, slice_t file) {
    agent_rules_t us = {0}, all = {0};
    bool starts_group = true;
    file = slice_skip(file, slice_starts_with(file, SLICE("\xef\xbb\xbf")) ? 3 : 0);
    while (file.len) {
        slice_t value = take_line(&file), key = slice_trim(slice_cut(&value, ':'));
        value = slice_trim(value);
        bool allows = slice_equal_nocase(key, SLICE("allow"));
        if (slice_equal_nocase(key, SLICE("user-agent"))) {
            add_agent(&all, slice_is(value, "*"), starts_group);
            add_agent(&us, slice_equal_nocase(slice_cut(&value, '/'), SLICE(ROBOT_NAME)),
                      starts_group);
            starts_group = false;
        } else if (allows || slice_equal_nocase(key, SLICE("disallow"))) {
            add_rule(&all, allows, value);
            add_rule(&us, allows, value);
            starts_group = true;
        }
    }
    slice_t rules = arena_copy(arena, buffer_slice(us.is_present ? &us.rules : &all.rules));
    buffer_free(&us.rules);
    buffer_free(&all.rules);
    return rules;
}

/* Backtracks only to the last star, so the time is bounded by the product of the lengths. */
static bool matches(slice_t pattern, slice_t target) {
    bool is_anchored = slice_ends_with(pattern, SLICE("$"));
    pattern.len -= is_anchored;
    size_t p = 0, t = 0, after_star = 0, star_end = 0;
    while (p < pattern.len || (is_anchored && t < target.len)) {
        if (p < pattern.len && pattern.ptr[p] == '*') {
            after_star = ++p;
            star_end = t;
        } else if (p < pattern.len && t < target.len && pattern.ptr[p] == target.ptr[t]) {
            p++, t++;
        } else if (after_star && star_end < target.len) {
            p = after_star;
            t = ++star_end;
        } else {
            return false;
        }
    }
    return true;
}

bool robots_allow(arena_t *arena, slice_t rules, slice_t target) {
    size_t longest = 0;
    bool is_allowed = true;
    target = percent_decode(arena, target);
    while (rules.len) {
        slice_t rule = slice_cut(&rules, '\n');
        bool allows = slice_starts_with(rule, SLICE("+"));
        if ((rule.len > longest || (rule.len == longest && allows)) &&
            matches(percent_decode(arena, slice_skip(rule, 1)), target)) {
            longest = rule.len;
            is_allowed = allows;
        }
    }
    return is_allowed;
}
