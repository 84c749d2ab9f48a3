#include "actors/checker/title.h"

#include <libxml/HTMLparser.h>
#include <libxml/xpath.h>
#include <pthread.h>
#include <unicode/ucnv.h>
#include <unicode/utf8.h>

#include "proto/model/links/link.h"
#include "proto/model/values/text.h"

#define TITLE "normalize-space(//title[not(ancestor::svg)])"
#define META_CHARSET                                                                               \
    "concat('charset=', //meta/@charset, ';', "                                                    \
    "//meta[translate(@http-equiv, 'CONTEYP', 'conteyp') = 'content-type']/@content)"

/* libxml2 would otherwise print a page's errors to standard error. */
static void ignore_error(void *context, const char *format, ...) {
    (void)context, (void)format;
}

static slice_t evaluate(arena_t *arena, slice_t page, const char *encoding, const char *xpath) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    xmlSetGenericErrorFunc(NULL, ignore_error);
    xmlDoc *document = htmlReadMemory(page.ptr, (int)page.len, NULL, encoding,
                                      HTML_PARSE_RECOVER | HTML_PARSE_NONET | HTML_PARSE_NOERROR |
                                          HTML_PARSE_NOWARNING | HTML_PARSE_IGNORE_ENC);
    xmlXPathContext *context = document ? xmlXPathNewContext(document) : NULL;
    xmlXPathObject *found = context ? xmlXPathEval((const xmlChar *)xpath, context) : NULL;
    slice_t text = arena_copy(arena, slice_of(found ? (const char *)found->stringval : ""));
    xmlXPathFreeObject(found);
    xmlXPathFreeContext(context);
    xmlFreeDoc(document);
    return text;
}

/* The charset among a Content-Type's parameters, if it is a known one. */
static const char *charset_of(arena_t *arena, slice_t parameters) {
    while (parameters.len) {
        slice_t value = slice_cut(&parameters, ';'), key = slice_trim(slice_cut(&value, '='));
        value = slice_trim(value);
        value = slice_skip(value, slice_starts_with(value, SLICE("\"")));
        const char *label = arena_string(arena, slice_cut(&value, '"'));
        const char *name = ucnv_getAlias(label, 0, &(UErrorCode){0});
        if (!name || !slice_equal_nocase(key, SLICE("charset")))
            continue;
        /* HTML defines these two to mean Windows-1252. */
        return strcmp(name, "ISO-8859-1") != 0 && strcmp(name, "US-ASCII") != 0 ? label
                                                                                : "windows-1252";
    }
    return NULL;
}

/* The declarations in HTML's order: the byte order mark, the header, and a meta element. That one
 * takes a pass of its own, since libxml2 2.9 applies it only to the text after it. */
static const char *encoding_of(arena_t *arena, slice_t parameters, slice_t *page) {
    int32_t mark_bytes = 0;
    const char *name =
        ucnv_detectUnicodeSignature(page->ptr, (int32_t)page->len, &mark_bytes, &(UErrorCode){0});
    *page = slice_skip(*page, (size_t)mark_bytes);
    name = name ? name : charset_of(arena, parameters);
    name = name ? name : charset_of(arena, evaluate(arena, *page, "ISO-8859-1", META_CHARSET));
    return name ? name : "UTF-8";
}

slice_t title_of_page(arena_t *arena, slice_t content_type, slice_t page) {
    slice_t type = slice_trim(slice_cut(&content_type, ';'));
    if (!page.len || (!slice_equal_nocase(type, SLICE("text/html")) &&
                      !slice_equal_nocase(type, SLICE("application/xhtml+xml"))))
        return SLICE("");
    const char *encoding = encoding_of(arena, content_type, &page);
    slice_t title = evaluate(arena, page, encoding, TITLE);
    size_t len = slice_head(title, TITLE_MAX_BYTES).len;
    while (len && len < title.len && U8_IS_TRAIL(title.ptr[len]))
        len--;
    title = slice_trim(slice_head(title, len));
    return arena_copy(arena, slice_is_utf8(title) && !text_has_control(title) ? title : SLICE(""));
}
