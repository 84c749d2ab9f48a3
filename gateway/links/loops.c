#include "gateway/links/loops.h"

#include "proto/model/url.h"

enum { MAX_DEPTH = 8 };

static bool is_web_port(unsigned port) {
    return port == 80 || port == 443;
}

static bool is_same_site(arena_t *arena, const url_parts_t *parts, slice_t origin) {
    url_parts_t ours;
    return url_split(arena, origin, &ours) && slice_equal(parts->host, ours.host) &&
           (parts->port == ours.port || (is_web_port(parts->port) && is_web_port(ours.port)));
}

/* The short link that a URL names, if it is one of ours. */
static bool name_of(const operation_t *operation, slice_t url, link_name_t *name) {
    arena_t *arena = operation->arena;
    url_parts_t parts;
    *name = (link_name_t){0};
    return url_split(arena, url, &parts) &&
           (is_same_site(arena, &parts,
                         gateway_base_url(operation->gateway, &operation->cluster)) ||
            is_same_site(arena, &parts,
                         arena_printf(arena, "http://%.*s", SLICE_ARG(operation->host)))) &&
           code_from_request(arena, slice_skip(parts.path, 1), &name->code);
}

status_t loops_check(const operation_t *operation, const link_t *link) {
    slice_t url = link->behaviour.destination_url;
    link_name_t name;
    for (int depth = 0; depth < MAX_DEPTH && name_of(operation, url, &name); depth++) {
        target_t target;
        status_t status =
            operation_ask_shard(operation, &name, &EXCHANGE(LINK_RESOLVE, &name, &target));
        if (status != ST_OK && status != ST_NOT_FOUND)
            return status;
        bool is_back = status == ST_OK ? slice_equal(target.code, link->name.code)
                                       : slice_equal_nocase(name.code, link->name.code);
        if (is_back && slice_equal(name.domain, link->name.domain))
            return problem_blame(operation->problem, "long_url",
                                 problem_set(operation->problem, ST_REDIRECT_LOOP,
                                             "this destination leads back to the link itself, a "
                                             "redirect loop; point it at the final page"));
        if (status == ST_NOT_FOUND)
            break;
        url = target.behaviour.destination_url;
    }
    return ST_OK;
}
