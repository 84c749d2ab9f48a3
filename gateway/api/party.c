#include "gateway/api/party.h"

#include "gateway/api/auth.h"
#include "gateway/api/yourls/form.h"
#include "gateway/service/accounts/identity.h"

static slice_t key_in_form(api_t *api) {
    const request_t *request = api->request;
    form_t form = {0};
    if (form_add_urlencoded(&form, api->arena, request->query, api->problem) == ST_OK)
        form_add_body(&form, api->arena, request_header(request, "Content-Type"),
                      request->held_body, api->problem);
    return form_key(&form);
}

slice_t api_party(api_t *api) {
    slice_t key = slice_is(api->request->path, YOURLS_PATH) ? key_in_form(api) : SLICE("");
    if (!key.len)
        auth_read_bearer(api->request, &key);
    return identity_find_party(&api->operation, key, key.len ? SLICE("") : cookie_read(api));
}
