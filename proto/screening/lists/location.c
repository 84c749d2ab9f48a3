#include "proto/screening/lists/location.h"

#include <stdlib.h>

#include "proto/model/url/host.h"
#include "proto/model/url/percent.h"
#include "proto/model/url/query.h"
#include "proto/model/url/url.h"

bool location_of_host(arena_t *arena, slice_t typed, location_t *location) {
    slice_t host;
    problem_t ignored;
    *location = (location_t){0};
    if (host_canonical(arena, typed, &host, &ignored) != ST_OK)
        return false;
    location->host = host_as_site(arena, host);
    return true;
}

/* Most servers read a run of slashes as one. */
static slice_t page_of(arena_t *arena, slice_t host, const url_parts_t *parts) {
    bool has_usual_port = parts->port == 80 || parts->port == 443;
    slice_t port = has_usual_port ? SLICE("") : arena_printf(arena, ":%u", parts->port);
    slice_t path = percent_encode(arena, percent_decode(arena, parts->path), "/");
    char *page = arena_alloc(arena, host.len + port.len + 1 + path.len);
    char *end = slice_copy_to(slice_copy_to(page, host), port);
    *end++ = '/';
    for (size_t i = 0; i < path.len; i++)
        if (path.ptr[i] != '/' || end[-1] != '/')
            *end++ = path.ptr[i];
    return slice_at(page, (size_t)(end - page));
}

static int compare_slices(const void *a, const void *b) {
    return slice_compare(*(const slice_t *)a, *(const slice_t *)b);
}

static void read_parameters(arena_t *arena, slice_t query, location_t *location) {
    while (query.len) {
        slice_t raw = slice_cut(&query, '&');
        if (!raw.len)
            continue;
        query_parameter_t parameter = query_parameter_decode(arena, raw);
        slice_t name = percent_encode(arena, parameter.name, "");
        slice_t value = percent_encode(arena, parameter.value, "");
        slice_t both = arena_printf(arena, "%.*s=%.*s", SLICE_ARG(name), SLICE_ARG(value));
        LIST_ADD(arena, location->parameters) = both;
    }
    if (!location->parameters.count)
        return;
    slice_t *items = location->parameters.items;
    qsort(items, location->parameters.count, sizeof *items, compare_slices);
    size_t kept = 1;
    for (size_t i = 1; i < location->parameters.count; i++)
        if (!slice_equal(items[i], items[kept - 1]))
            items[kept++] = items[i];
    location->parameters.count = kept;
}

static bool location_of_web_url(arena_t *arena, slice_t url, location_t *location) {
    url_parts_t parts;
    if (!url_split(arena, url, &parts))
        return false;
    *location = (location_t){.host = host_as_site(arena, parts.host)};
    location->page = page_of(arena, location->host, &parts);
    read_parameters(arena, parts.query, location);
    return true;
}

/* Listed URLs often carry a user name as a disguise, which destinations may not. */
static slice_t without_userinfo(slice_t text) {
    size_t start = 0;
    for (size_t i = 0; i < text.len && !slice_has(SLICE("/\\?#"), text.ptr[i]); i++)
        if (text.ptr[i] == '@')
            start = i + 1;
    return slice_skip(text, start);
}

bool location_of_page(arena_t *arena, slice_t typed, location_t *location) {
    typed = without_userinfo(typed);
    return location_of_web_url(arena, arena_printf(arena, "http://%.*s", SLICE_ARG(typed)),
                               location);
}

/* A recipient whose domain cannot be read gets a location that no list covers. */
static void add_recipients(arena_t *arena, slice_t addresses, location_list_t *locations) {
    while (addresses.len) {
        slice_t address = slice_cut(&addresses, ',');
        while (address.len) {
            slice_t domain = slice_cut(&address, ';');
            while (slice_has(domain, '@'))
                slice_cut(&domain, '@');
            location_t location;
            location_of_host(arena, slice_trim(slice_cut(&domain, '>')), &location);
            LIST_ADD(arena, *locations) = location;
        }
    }
}

static void add_mailto(arena_t *arena, slice_t rest, location_list_t *locations) {
    slice_t query = slice_cut(&rest, '#');
    add_recipients(arena, percent_decode(arena, slice_cut(&query, '?')), locations);
    while (query.len) {
        query_parameter_t field = query_parameter_decode(arena, slice_cut(&query, '&'));
        if (slice_equal_nocase(field.name, SLICE("to")) ||
            slice_equal_nocase(field.name, SLICE("cc")) ||
            slice_equal_nocase(field.name, SLICE("bcc")))
            add_recipients(arena, field.value, locations);
    }
}

location_list_t locations_of_url(arena_t *arena, slice_t url) {
    location_list_t locations = {0};
    location_t location;
    slice_t rest = url;
    if (slice_is(slice_cut(&rest, ':'), "mailto"))
        add_mailto(arena, rest, &locations);
    else if (location_of_web_url(arena, url, &location) ||
             (slice_starts_with(rest, SLICE("//")) &&
              location_of_page(arena, slice_skip(rest, 2), &location)))
        LIST_ADD(arena, locations) = location;
    return locations;
}
