/* /api/v1/links and /api/v1/links/{code} */
#include "gateway/api/routes.h"
#include "gateway/api/v1/link_fields.h"
#include "gateway/api/v1/link_json.h"
#include "gateway/api/v1/paging.h"
#include "gateway/clicks/totals.h"
#include "gateway/formats/json/fields.h"
#include "gateway/formats/qr.h"
#include "gateway/service/merge_pages.h"

enum { SEARCH_MAX_BYTES = 2048, QR_DEFAULT_PIXELS = 512, QR_MIN_PIXELS = 32 };

static status_t find_live_link(api_t *api, bool is_to_change, link_t *link) {
    link_name_t name;
    TRY(api_link_name(api, &name));
    TRY((is_to_change ? link_find_to_change : link_find)(&api->operation, &name, link));
    return link_check_not_deleted(link, api->problem);
}

status_t route_get_link(api_t *api) {
    link_t link;
    TRY(find_live_link(api, false, &link));
    return reply_link(api, 200, &link);
}

static status_t read_state(json_t *patch, behaviour_t *behaviour, problem_t *problem) {
    slice_t state = SLICE("");
    if (!json_object_get(patch, "state"))
        return ST_OK;
    TRY(field_text(patch, "state", &state, problem));
    if (!slice_is(state, "active") && !slice_is(state, "disabled"))
        return field_refuse(problem, "state", "can be set to active or disabled");
    behaviour->state = slice_is(state, "active") ? LINK_ACTIVE : LINK_DISABLED;
    return ST_OK;
}

static status_t edit_link(api_t *api) {
    const operation_t *operation = &api->operation;
    link_t link;
    TRY(find_live_link(api, true, &link));
    TRY(api_check_if_match(api, link.version));
    const link_t before = link;
    json_t *shown = link_to_json(operation, &link);
    json_set(shown, "custom_alias", link.is_alias ? json_of_text(link.name.code) : json_null());
    /* These are out of date as soon as they are read. */
    json_object_del(api->body, "health");
    json_object_del(api->body, "clicks");
    TRY(api_find_changes(api, shown, LINK_CONTENT_FIELDS " state"));
    if (json_object_get(api->changes, "state"))
        TRY(link_check_not_revoked(operation, &link));
    TRY(read_state(api->changes, &link.behaviour, api->problem));
    TRY(link_read_fields(operation, api->changes, &link));
    TRY(link_read_password(operation, api->changes, &link));
    TRY(link_update(operation, &before, &link));
    return reply_link(api, 200, &link);
}

status_t route_edit_link(api_t *api) {
    TRY(api_read_object(api, NULL));
    return api_retry_while_changed(api, edit_link);
}

static status_t delete_link(api_t *api) {
    link_t link = {0};
    if (request_header(api->request, "If-Match").ptr) {
        TRY(find_live_link(api, true, &link));
        TRY(api_check_if_match(api, link.version));
    } else {
        TRY(api_link_name(api, &link.name));
    }
    TRY(link_delete(&api->operation, &link.name, link.version));
    return reply_no_content(api->request);
}

status_t route_delete_link(api_t *api) {
    return api_retry_while_changed(api, delete_link);
}

status_t route_link_qr(api_t *api) {
    slice_t format = request_parameter(api->request, "format");
    bool is_png = slice_is(format, "png");
    if (format.len && !is_png && !slice_is(format, "svg"))
        return field_refuse(api->problem, "format", "must be svg or png");
    uint64_t pixels = QR_DEFAULT_PIXELS;
    TRY(api_number_parameter(api, "size", QR_MIN_PIXELS, QR_MAX_PIXELS, &pixels));
    link_t link;
    TRY(find_live_link(api, false, &link));
    buffer_t image = {0};
    status_t status = qr_render(link_short_url(&api->operation, &link.name),
                                is_png ? QR_PNG : QR_SVG, (unsigned)pixels, &image, api->problem);
    if (status == ST_OK)
        reply_send(api->request, 200, is_png ? "image/png" : "image/svg+xml", buffer_slice(&image));
    buffer_free(&image);
    return status;
}

static json_t *row_to_json(const operation_t *operation, const page_row_t *row) {
    link_t link;
    return DECODE(operation->arena, link, row->record, &link) ? link_to_json(operation, &link)
                                                              : NULL;
}

static status_t read_query(api_t *api, link_query_t *query) {
    *query = (link_query_t){.tenant_id = api->operation.caller.tenant.tenant_id,
                            .tag = slice_trim(request_parameter(api->request, "tag")),
                            .state = request_parameter(api->request, "state"),
                            .created_by = request_parameter(api->request, "created_by"),
                            .text = slice_trim(request_parameter(api->request, "q"))};
    slice_t broken = request_parameter(api->request, "broken");
    query->only_broken = slice_is(broken, "true");
    if (broken.len && !query->only_broken)
        return field_refuse(api->problem, "broken", "must be true, or left out");
    TRY(paging_read(api, &query->page));
    TRY(api_domain_filter(api, &query->by_domain, &query->domain));
    TRY(label_check("tag", query->tag, TAG_MAX_BYTES, api->problem));
    TRY(label_check("q", query->text, SEARCH_MAX_BYTES, api->problem));
    if (query->state.len && !words_include("active disabled expired revoked", query->state))
        return field_refuse(api->problem, "state", "must be active, disabled, expired or revoked");
    return ST_OK;
}

/* In one request for the page. A list without counts is better than none. */
static void add_clicks(api_t *api, slice_t tenant_id, json_t *links) {
    enum { TIMEOUT_MS = 500 };
    click_link_list_t names = {0};
    for (size_t i = 0; i < json_array_size(links); i++) {
        json_t *link = json_array_get(links, i);
        LIST_ADD(api->arena, names) =
            (click_link_t){tenant_id, slice_of(json_string_value(json_object_get(link, "domain"))),
                           slice_of(json_string_value(json_object_get(link, "short_code")))};
    }
    click_total_t *totals;
    if (click_totals_ask(api->operation.service->client, api->arena, names, TIMEOUT_MS, &totals) !=
        ST_OK)
        return;
    for (size_t i = 0; i < names.count; i++) {
        json_t *link = json_array_get(links, i);
        json_int_t imported = json_integer_value(json_object_get(link, "imported_clicks"));
        json_set(link, "clicks", json_integer((json_int_t)totals[i].human_clicks + imported));
    }
}

status_t route_list_links(api_t *api) {
    link_query_t query;
    page_t page;
    TRY(read_query(api, &query));
    TRY(merged_links_page(&api->operation, query, &page));
    json_t *json = paging_to_json(api, "links", &page, row_to_json);
    add_clicks(api, query.tenant_id, json_object_get(json, "links"));
    return reply_json(api->request, 200, json);
}
