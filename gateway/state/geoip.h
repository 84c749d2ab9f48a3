/* A visitor's country, from a MaxMind DB file. For one from a proxy's header, see country_parse. */
#ifndef GATEWAY_STATE_GEOIP_H
#define GATEWAY_STATE_GEOIP_H

#include "proto/model/url/address.h"
#include "proto/model/values/country.h"

/* Never changes once opened, so threads may share it. */
typedef struct geoip geoip_t;

/* Keeps a copy of the file in memory, so nothing done to the file afterwards has any effect. NULL,
 * with ST_BAD_REQUEST, when it cannot be used. */
geoip_t *geoip_open(const char *path, problem_t *problem);
void geoip_close(geoip_t **self_p);

/* Two capitals from `country.iso_code` or `country_code`; empty when the file has neither for the
 * address, or `self` is NULL. */
slice_t geoip_country(const geoip_t *self, const address_t *address, arena_t *arena);

#endif
