/* Reading TXT records, by which a domain's owner proves it. Thread-safe. */
#ifndef GATEWAY_SERVICE_DNS_H
#define GATEWAY_SERVICE_DNS_H

#include "proto/base/status.h"
#include "proto/codec/codec.h"

/* Checks the value of --dns-resolver: empty for the system's resolvers, or addresses with optional
 * ports, separated by commas. Else ST_BAD_REQUEST. Nothing is sent. */
status_t dns_check_resolver(const char *resolver, problem_t *problem);

/* The TXT records of exactly this ASCII name, or of the name that the resolver followed its CNAME
 * to, each with its strings joined. They may hold any bytes. There are none when the name does not
 * exist or the resolver refuses to say. Blocks for at most four seconds.
 *
 * ST_UNAVAILABLE when no resolver gives an answer, ST_BUSY when eight look-ups are running already
 * or six of that party, and ST_BAD_REQUEST for what cannot be a name. */
status_t dns_find_txt(const char *resolver, slice_t party, slice_t name, arena_t *arena,
                      text_list_t *records, problem_t *problem);

#endif
