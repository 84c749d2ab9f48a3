#include "gateway/api/api.h"

#include "gateway/api/fields.h"

status_t api_read_object(api_t *api) {
    slice_t body;
    TRY(request_read_body(api->request, BODY_MAX_BYTES, &body));
    return json_parse_object(body, &api->body, api->problem);
}

status_t api_link_name(api_t *api, link_name_t *name) {
    *name = (link_name_t){0};
    if (request_parameter(api->request, "domain").len)
        return problem_blame(api->problem, "domain",
                             problem_set(api->problem, ST_NOT_FOUND, "there is no such domain"));
    if (code_from_request(api->arena, api->argument, &name->code))
        return ST_OK;
    return problem_set(api->problem, ST_NOT_FOUND, "no link can have that code");
}
