#include "gateway/main/node/addresses.h"

#include "proto/client/etcd/etcd.h"

static status_t parse(const char *flag, const char *text, endpoint_t *endpoint,
                      problem_t *problem) {
    if (endpoint_parse(slice_of(text), endpoint, problem) == ST_OK)
        return ST_OK;
    return problem_set(problem, ST_BAD_REQUEST, "%s: %s", flag, problem->detail);
}

static status_t find_own_address(const endpoint_t *peer, endpoint_t *own, problem_t *problem) {
    if (!endpoint_is_loopback(peer))
        return endpoint_local_address_for(peer, own, problem);
    *own = endpoint_of_tcp(SLICE("127.0.0.1"), 0);
    return ST_OK;
}

static status_t find_for_joiner(const settings_t *settings, const endpoint_t *peer,
                                addresses_t *self, problem_t *problem) {
    if (!self->bind.text[0])
        TRY(find_own_address(peer, &self->bind, problem));
    if (settings->advertise[0])
        TRY(parse("--advertise takes a host without a port",
                  endpoint_of_tcp(slice_of(settings->advertise), 0).text, &self->advertised,
                  problem));
    else if (endpoint_is_wildcard(&self->bind))
        TRY(find_own_address(peer, &self->advertised, problem));
    else
        self->advertised = self->bind;
    if (endpoint_is_wildcard(&self->advertised) ||
        (endpoint_is_loopback(&self->advertised) && !endpoint_is_loopback(peer)))
        return problem_set(problem, ST_BAD_REQUEST,
                           "other machines cannot reach this process at %.*s. Give --bind, or "
                           "--advertise, an address that they can",
                           SLICE_ARG(endpoint_host(&self->advertised)));
    return ST_OK;
}

static status_t find_join(const settings_t *settings, endpoint_t *join, problem_t *problem) {
    TRY(parse("--join", settings->join, join, problem));
    if (!endpoint_port(join) || endpoint_is_wildcard(join))
        return problem_set(problem, ST_BAD_REQUEST,
                           "--join must name the directory's own address and port");
    return ST_OK;
}

static status_t find_for_regions(const settings_t *settings, addresses_t *self,
                                 problem_t *problem) {
    endpoint_t peer = {0};
    if (settings->peer.count && !self->bind.text[0])
        return problem_set(problem, ST_BAD_REQUEST,
                           "--peer needs --bind, since regions call on one another");
    for (size_t i = settings->peer.count; i-- > 0;) {
        TRY(parse("--peer", settings->peer.items[i], &peer, problem));
        if (!endpoint_port(&peer) || endpoint_is_wildcard(&peer))
            return problem_set(problem, ST_BAD_REQUEST,
                               "--peer must name another region's own address and port");
    }
    addresses_t as_joiner = *self;
    if (settings->region && settings->peer.count)
        TRY(find_for_joiner(settings, &peer, &as_joiner, problem));
    self->for_regions = as_joiner.advertised;
    return ST_OK;
}

status_t addresses_find(unsigned roles, const settings_t *settings, addresses_t *addresses,
                        problem_t *problem) {
    *addresses = (addresses_t){0};
    const char *usual = settings_defaults().join;
    bool has_etcd = settings->etcd[0];
    /* The directory is, unless told otherwise, where the others look for it. */
    const char *bind =
        settings->bind[0] || roles != FOR_DIRECTORY || has_etcd ? settings->bind : usual;
    if (bind[0])
        TRY(parse("--bind", bind, &addresses->bind, problem));
    if (!(roles & FOR_DIRECTORY) && (!has_etcd || strcmp(settings->join, usual) != 0))
        TRY(find_join(settings, &addresses->join, problem));
    /* The local address on the route to etcd or the directory is the one that others can reach. */
    endpoint_t peer = addresses->join;
    if (has_etcd)
        TRY(etcd_check_settings(settings, &peer, problem));
    if (peer.text[0] && (roles & FOR_ACTORS))
        TRY(find_for_joiner(settings, &peer, addresses, problem));
    return roles & FOR_DIRECTORY ? find_for_regions(settings, addresses, problem) : ST_OK;
}
