/* /api/v1/links/{code} */
#include "gateway/api/link_json.h"
#include "gateway/api/routes.h"

status_t route_get_link(api_t *api) {
    link_name_t name;
    link_t link;
    TRY(api_link_name(api, &name));
    TRY(link_find(&api->operation, &name, &link));
    TRY(link_check_not_deleted(&link, api->problem));
    return reply_json(api->request, 200, link_to_json(&api->operation, &link));
}

status_t route_delete_link(api_t *api) {
    link_name_t name;
    TRY(api_link_name(api, &name));
    TRY(link_delete(&api->operation, &name));
    reply_send(api->request, 204, NULL, (slice_t){0});
    return ST_OK;
}
