#include "gateway/service/links/cycles.h"

#include "gateway/service/links/links.h"

enum { MAX_DEPTH = 8, MAX_HOPS = 128 };

typedef struct {
    link_name_t name;
    const char *field; /* of the written link, by which this was reached */
    int depth;
} hop_t;

typedef struct {
    hop_t *items;
    size_t count;
} hops_t;

static void add_hop(const operation_t *operation, hops_t *hops, slice_t url, const char *field,
                    int depth) {
    hop_t hop = {.field = field, .depth = depth};
    if (hops->count == MAX_HOPS || !link_name_of_destination(operation, url, &hop.name))
        return;
    for (size_t i = 0; i < hops->count; i++)
        if (slice_equal(hops->items[i].name.code, hop.name.code) &&
            slice_equal(hops->items[i].name.domain, hop.name.domain))
            return;
    LIST_ADD(operation->arena, *hops) = hop;
}

/* `field` is NULL for the written link itself. */
static void add_hops(const operation_t *operation, hops_t *hops, const behaviour_t *behaviour,
                     const char *field, int depth) {
    destination_list_t all = behaviour_destinations(operation->arena, behaviour);
    for (size_t i = 0; i < all.count; i++)
        add_hop(operation, hops, all.items[i].url, field ? field : all.items[i].field, depth);
}

bool cycles_are_possible(const operation_t *operation, const link_t *link) {
    hops_t hops = {0};
    add_hops(operation, &hops, &link->behaviour, NULL, 1);
    return hops.count > 0;
}

status_t cycles_check(const operation_t *operation, const behaviour_t *before, const link_t *link) {
    hops_t hops = {0};
    if (before)
        add_hops(operation, &hops, before, NULL, 1);
    size_t first = hops.count;
    add_hops(operation, &hops, &link->behaviour, NULL, 1);
    for (size_t i = first; i < hops.count; i++) {
        hop_t hop = hops.items[i];
        target_t target;
        status_t status =
            operation_ask_shard(operation, &hop.name, &EXCHANGE(LINK_RESOLVE, &hop.name, &target));
        if (status != ST_OK && status != ST_NOT_FOUND)
            return status;
        bool is_back = status == ST_OK ? slice_equal(target.code, link->name.code)
                                       : (link->is_alias ? slice_equal_nocase : slice_equal)(
                                             hop.name.code, link->name.code);
        if (is_back && slice_equal(hop.name.domain, link->name.domain))
            return problem_blame(operation->problem, hop.field,
                                 problem_set(operation->problem, ST_REDIRECT_LOOP,
                                             "this destination leads back to the link itself, a "
                                             "redirect loop; point it at the final page"));
        if (status == ST_OK && hop.depth < MAX_DEPTH)
            add_hops(operation, &hops, &target.behaviour, hop.field, hop.depth + 1);
    }
    return ST_OK;
}
