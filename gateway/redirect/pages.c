#include "gateway/redirect/pages.h"

#include <sodium.h>
#include <stdlib.h>

#include "gateway/http/reply.h"
#include "proto/base/embedded.h"
#include "proto/base/file.h"
#include "proto/base/memory.h"
#include "proto/model/values/text.h"

#define POLICY "default-src 'none'; frame-ancestors 'none'; style-src 'unsafe-inline'"
#define BUILT_IN_POLICY POLICY "; img-src data:"
#define OPERATORS_POLICY POLICY " https:; img-src https: data:; font-src https: data:"
#define CONTENT_MARK "{{content}}"

enum { TEMPLATE_MAX_BYTES = 256 * 1024 };

extern const embedded_files_t page_files;

#define AS_ROW(name, status, outcome, heading, text) {#name, status, outcome, heading, "<p>" text},
static const struct {
    const char *name;
    int status;
    metric_t outcome;
    const char *heading, *text;
} rows[] = {PAGES(AS_ROW)};

struct pages {
    arena_t arena;
    metrics_t *metrics;
    slice_t common, own[PAGE_COUNT]; /* the operator's */
    slice_t built_in_policy, operators_policy;
};

static slice_t with_script_allowed(arena_t *arena, const char *policy) {
    enum { BASE64 = sodium_base64_VARIANT_ORIGINAL };
    uint8_t hash[crypto_hash_sha256_BYTES];
    char text[sodium_base64_ENCODED_LEN(sizeof hash, BASE64)];
    crypto_hash_sha256(hash, (const uint8_t *)PRESS_ONCE_SCRIPT, sizeof PRESS_ONCE_SCRIPT - 1);
    return arena_printf(arena, "%s; script-src 'sha256-%s'", policy,
                        sodium_bin2base64(text, sizeof text, hash, sizeof hash, BASE64));
}

static status_t load_template(pages_t *self, const char *path, const char *name,
                              problem_t *problem) {
    size_t page = 0;
    while (
        page < PAGE_COUNT &&
        !slice_is(text_lower(&self->arena, arena_printf(&self->arena, "%s.html", rows[page].name)),
                  name))
        page++;
    bool is_common = strcmp(name, "page.html") == 0;
    if (page == PAGE_COUNT && !is_common)
        return problem_set(problem, ST_BAD_REQUEST,
                           "%s is no page's name, such as page.html or not_found.html", path);
    slice_t *template = is_common ? &self->common : &self->own[page];
    TRY(file_read(&self->arena, path, TEMPLATE_MAX_BYTES, template, problem));
    if (!template->len || !slice_is_utf8(*template))
        return problem_set(problem, ST_BAD_REQUEST, "%s is empty, or is not UTF-8", path);
    bool has_form = is_common || page == PAGE_PREVIEW || page == PAGE_CONFIRM ||
                    page == PAGE_PASSWORD || page == PAGE_WRONG_PASSWORD;
    if (has_form && !slice_contains(*template, SLICE(CONTENT_MARK)))
        return problem_set(problem, ST_BAD_REQUEST,
                           "%s needs " CONTENT_MARK ", for the page's form", path);
    return ST_OK;
}

pages_t *pages_load(const char *directory, metrics_t *metrics, problem_t *problem) {
    pages_t *self = memory_new(sizeof *self);
    self->metrics = metrics;
    self->built_in_policy = with_script_allowed(&self->arena, BUILT_IN_POLICY);
    self->operators_policy = with_script_allowed(&self->arena, OPERATORS_POLICY);
    entry_list_t files = {0};
    status_t status =
        directory[0] ? directory_list(&self->arena, directory, &files, problem) : ST_OK;
    for (size_t i = 0; i < files.count && status == ST_OK; i++) {
        const char *name = files.items[i].name;
        if (slice_ends_with(slice_of(name), SLICE(".html")))
            status = load_template(self, path_join(&self->arena, directory, name), name, problem);
    }
    if (status != ST_OK) {
        problem_set(problem, ST_BAD_REQUEST, "--pages: %s", problem->detail);
        pages_destroy(&self);
    }
    return self;
}

void pages_destroy(pages_t **self_p) {
    if (*self_p)
        arena_free(&(*self_p)->arena);
    free(*self_p);
    *self_p = NULL;
}

bool pages_have_own(const pages_t *self, visitor_page_t page) {
    return self->own[page].len > 0;
}

/* In one pass, so that a mark inside a user's text stays text. */
static void fill(buffer_t *out, slice_t template, visitor_page_t page, slice_t more) {
    for (const char *mark; (mark = memmem(template.ptr, template.len, "{{", 2));) {
        buffer_add(out, slice_head(template, (size_t)(mark - template.ptr)));
        template = slice_skip(template, (size_t)(mark - template.ptr));
        if (slice_starts_with(template, SLICE(CONTENT_MARK))) {
            buffer_printf(out, "%s%.*s", rows[page].text, SLICE_ARG(more));
        } else if (slice_starts_with(template, SLICE("{{heading}}"))) {
            buffer_add_text(out, rows[page].heading);
        } else if (slice_starts_with(template, SLICE("{{status}}"))) {
            buffer_printf(out, "%d", rows[page].status);
        } else {
            buffer_add_byte(out, '{');
            template = slice_skip(template, 1);
            continue;
        }
        slice_cut(&template, '}');
        template = slice_skip(template, 1);
    }
    buffer_add(out, template);
}

slice_t html_escape(arena_t *arena, slice_t text) {
    char *escaped = arena_alloc(arena, sizeof "&#00;" * text.len + 1), *end = escaped;
    for (size_t i = 0; i < text.len; i++) {
        if (slice_has(SLICE("&<>\"'"), text.ptr[i]))
            end = slice_copy_to(end, arena_printf(arena, "&#%d;", text.ptr[i]));
        else
            *end++ = text.ptr[i];
    }
    return slice_at(escaped, (size_t)(end - escaped));
}

int page_status(visitor_page_t page) {
    return rows[page].status;
}

void reply_page(request_t *request, const pages_t *pages, visitor_page_t page, slice_t more) {
    if (rows[page].outcome != METRIC_COUNT)
        metric_add(pages->metrics, rows[page].outcome, 1);
    if (page == PAGE_OVER_QUOTA)
        reply_header(request, "Retry-After", SLICE("3600"));
    else if (rows[page].status == 429 || rows[page].status == 503)
        reply_retry_after(request);
    /* Without this header, the password form would be counted as the referrer. */
    reply_header(request, "Referrer-Policy", SLICE("no-referrer"));
    slice_t template = pages->own[page].len ? pages->own[page] : pages->common;
    reply_header(request, "Content-Security-Policy",
                 template.len ? pages->operators_policy : pages->built_in_policy);
    buffer_t html = {0};
    fill(&html, template.len ? template : page_files.items[0].content, page, more);
    reply_send(request, rows[page].status, "text/html; charset=utf-8", buffer_slice(&html));
    buffer_free(&html);
}
