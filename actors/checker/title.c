#include "actors/checker/title.h"

#include <libxml/HTMLparser.h>
#include <libxml/xpath.h>
#include <pthread.h>

#include "proto/model/links/link.h"
#include "proto/model/values/text.h"

/* NULL leaves it to the page's own declaration. */
static const char *encoding_of(arena_t *arena, slice_t parameters, slice_t page) {
    while (parameters.len) {
        slice_t value = slice_cut(&parameters, ';');
        if (!slice_equal_nocase(slice_trim(slice_cut(&value, '=')), SLICE("charset")))
            continue;
        value = slice_trim(value);
        value = slice_skip(value, slice_starts_with(value, SLICE("\"")));
        return arena_string(arena, slice_cut(&value, '"'));
    }
    /* The page may end in the middle of a character. */
    for (size_t cut = 0; cut < 4 && cut < page.len; cut++)
        if (slice_is_utf8(slice_head(page, page.len - cut)))
            return "UTF-8";
    return NULL;
}

static slice_t fit(arena_t *arena, slice_t text) {
    slice_t rest = text;
    size_t len = 0;
    while (rest.len) {
        text_take_character(&rest);
        if (text.len - rest.len > TITLE_MAX_BYTES)
            break;
        len = text.len - rest.len;
    }
    text = slice_trim(slice_head(text, len));
    return arena_copy(arena, slice_is_utf8(text) && !text_has_control(text) ? text : SLICE(""));
}

/* libxml2 would print what it dislikes about a page. */
static void keep_quiet(void *context, const char *format, ...) {
    (void)context, (void)format;
}

slice_t title_of_page(arena_t *arena, slice_t content_type, slice_t page) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    slice_t type = slice_trim(slice_cut(&content_type, ';')), title = SLICE("");
    if (!page.len || (!slice_equal_nocase(type, SLICE("text/html")) &&
                      !slice_equal_nocase(type, SLICE("application/xhtml+xml"))))
        return title;
    pthread_once(&once, xmlInitParser);
    xmlSetGenericErrorFunc(NULL, keep_quiet);
    xmlDoc *document = htmlReadMemory(
        page.ptr, (int)page.len, NULL, encoding_of(arena, content_type, page),
        HTML_PARSE_RECOVER | HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING);
    xmlXPathContext *context = document ? xmlXPathNewContext(document) : NULL;
    xmlXPathObject *found =
        context
            ? xmlXPathEval((const xmlChar *)"normalize-space(//title[not(ancestor::svg)])", context)
            : NULL;
    if (found)
        title = fit(arena, slice_of((const char *)found->stringval));
    xmlXPathFreeObject(found);
    xmlXPathFreeContext(context);
    xmlFreeDoc(document);
    return title;
}
