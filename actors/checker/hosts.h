/* The checker's state for each host: when it may next be asked, its robots.txt, and whether it has
 * answered lately. Memory is bounded, and any thread may use it. */
#ifndef ACTORS_CHECKER_HOSTS_H
#define ACTORS_CHECKER_HOSTS_H

#include "proto/model/values/text.h"

typedef struct hosts hosts_t;

hosts_t *hosts_new(int64_t pause_ms);
void hosts_destroy(hosts_t **self_p);

/* How long until the host may be asked. */
int64_t hosts_wait_ms(hosts_t *self, slice_t host, int64_t now_ms);
/* Returns the same wait, and reserves that time for the caller. */
int64_t hosts_reserve_request(hosts_t *self, slice_t host, int64_t now_ms);
/* Allows no request before `until_ms`. */
void hosts_back_off(hosts_t *self, slice_t host, int64_t until_ms);

/* The result of robots_parse is cached for an hour. */
bool hosts_get_robots(hosts_t *self, arena_t *arena, slice_t origin, int64_t now_ms,
                      slice_t *rules);
void hosts_put_robots(hosts_t *self, slice_t origin, int64_t now_ms, slice_t rules);

/* The last few origins that are known to answer, with which the checker tests its own network. */
void hosts_note_reachable(hosts_t *self, slice_t origin);
text_list_t hosts_reachable(hosts_t *self, arena_t *arena);

#endif
