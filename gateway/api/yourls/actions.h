/* What /yourls-api.php can be asked to do. */
#ifndef GATEWAY_API_YOURLS_ACTIONS_H
#define GATEWAY_API_YOURLS_ACTIONS_H

#include "gateway/api/api.h"
#include "gateway/api/yourls/form.h"

/* A reply in the shapes that YOURLS gives. */
typedef struct {
    int http_status;
    json_t *fields; /* strings, whole numbers and objects of those, under names of ours */
    slice_t simple; /* all that format=simple sends */
} answer_t;

typedef struct {
    const char *name;
    uint64_t scopes; /* a key needs all of them */
    status_t (*run)(api_t *api, const form_t *form, answer_t *answer);
} action_t;

/* NULL when there is none of that name. */
const action_t *action_named(slice_t name);

#endif
