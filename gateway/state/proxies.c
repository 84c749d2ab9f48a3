#include "gateway/state/proxies.h"

static slice_t take_last_hop(slice_t *hops) {
    size_t start = hops->len;
    while (start && hops->ptr[start - 1] != ',')
        start--;
    slice_t hop = slice_skip(*hops, start);
    *hops = slice_head(*hops, start ? start - 1 : 0);
    return hop;
}

address_t proxies_find_client(const subnets_t *self, const address_t *peer, slice_t forwarded_for) {
    address_t client = *peer;
    while (forwarded_for.len && subnets_have(self, &client))
        if (!address_parse(take_last_hop(&forwarded_for), &client))
            break;
    return client;
}
