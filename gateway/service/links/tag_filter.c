#include "gateway/service/links/tag_filter.h"

status_t tag_filter_check(const operation_t *operation, text_list_t tags) {
    if (tags.count > TAGS_MAX)
        return field_refuse(operation->problem, "tag", "may be given at most %d times", TAGS_MAX);
    for (size_t i = 0; i < tags.count; i++)
        TRY(label_check("tag", tags.items[i], TAG_MAX_BYTES, operation->problem));
    return ST_OK;
}

status_t tag_filter_apply(const operation_t *operation, text_list_t tags, link_query_t *query) {
    TRY(tag_filter_check(operation, tags));
    if (tags.count)
        query->tag = tags.items[0];
    if (tags.count < 2)
        return ST_OK;
    query->more_tags = (text_list_t){tags.items + 1, tags.count - 1};
    /* An older shard would ignore these. */
    return problem_blame(
        operation->problem, "tag",
        cluster_require_version(&operation->cluster, DEPLOYMENT_V2, operation->problem));
}
