/* Reading the fields that a link's owner chooses, for a new link and for an edit alike. */
#ifndef GATEWAY_API_V1_LINK_FIELDS_H
#define GATEWAY_API_V1_LINK_FIELDS_H

#include <jansson.h>

#include "gateway/service/operation.h"

#define LINK_CONTENT_FIELDS                                                                        \
    "long_url title tags expiry not_before expired_url redirect_status forward_query password "    \
    "max_clicks "                                                                                  \
    "rules"

/* Sets those that the object has, clears those that are null, and checks the result. A password is
 * left for link_read_password, which is slow. */
status_t link_read_fields(const operation_t *operation, json_t *object, link_t *link);
status_t link_read_password(const operation_t *operation, json_t *object, link_t *link);
/* Only the object's "rules". Their text may point into it. */
status_t link_read_rules(const operation_t *operation, json_t *object, rule_list_t *rules);

/* Any field that holds a destination. Null or empty clears it. */
status_t field_destination(const operation_t *operation, json_t *object, const char *field,
                           slice_t *url);

#endif
