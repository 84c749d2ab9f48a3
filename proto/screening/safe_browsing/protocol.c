#include "proto/screening/safe_browsing/protocol.h"

#include <jansson.h>
#include <stdlib.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/model/values/text.h"

enum { CERTAIN = 100, DOUBTFUL = 60 };

static const struct {
    const char *name;
    uint64_t score;
} THREAT_TYPES[] = {{"MALWARE", CERTAIN},
                    {"SOCIAL_ENGINEERING", CERTAIN},
                    {"UNWANTED_SOFTWARE", DOUBTFUL},
                    {"POTENTIALLY_HARMFUL_APPLICATION", DOUBTFUL}};

slice_t lookup_request(arena_t *arena, text_list_t urls) {
    json_t *types = json_array(), *entries = json_array();
    for (size_t i = 0; i < COUNT_OF(THREAT_TYPES); i++)
        json_array_append_new(types, json_string(THREAT_TYPES[i].name));
    for (size_t i = 0; i < urls.count; i++)
        if (!texts_include((text_list_t){urls.items, i}, urls.items[i]))
            json_array_append_new(entries,
                                  json_pack("{ss%}", "url", urls.items[i].ptr, urls.items[i].len));
    json_t *request = json_pack("{s{ssss} s{so s[s] s[s] so}}", "client", "clientId", "shortwire",
                                "clientVersion", SHORTWIRE_VERSION, "threatInfo", "threatTypes",
                                types, "platformTypes", "ANY_PLATFORM", "threatEntryTypes", "URL",
                                "threatEntries", entries);
    size_t len = json_dumpb(request, NULL, 0, JSON_COMPACT);
    char *text = arena_alloc(arena, len + 1);
    json_dumpb(request, text, len, JSON_COMPACT);
    json_decref(request);
    return slice_at(text, len);
}

static threat_t threat_of(arena_t *arena, const char *url, const char *type) {
    threat_t threat = {arena_copy(arena, slice_of(url)), SLICE("THREAT_TYPE_UNSPECIFIED"),
                       DOUBTFUL};
    for (size_t i = 0; i < COUNT_OF(THREAT_TYPES); i++)
        if (strcmp(type, THREAT_TYPES[i].name) == 0)
            threat = (threat_t){threat.url, slice_of(THREAT_TYPES[i].name), THREAT_TYPES[i].score};
    return threat;
}

static int worse_first(const void *a, const void *b) {
    return (int)((const threat_t *)b)->score - (int)((const threat_t *)a)->score;
}

bool lookup_read_reply(arena_t *arena, slice_t body, threat_list_t *threats) {
    *threats = (threat_list_t){0};
    json_t *reply = json_loadb(body.ptr ? body.ptr : "", body.len, 0, NULL);
    /* Without findings the reply is {}. */
    json_t *matches = json_object_get(reply, "matches");
    bool is_sound = json_is_object(reply) && !json_object_get(reply, "error") &&
                    (!matches || json_is_array(matches));
    for (size_t i = 0; is_sound && i < json_array_size(matches); i++) {
        const char *url = "", *type = "";
        is_sound = json_unpack(json_array_get(matches, i), "{s?s s{ss}}", "threatType", &type,
                               "threat", "url", &url) == 0;
        if (is_sound)
            LIST_ADD(arena, *threats) = threat_of(arena, url, type);
    }
    json_decref(reply);
    if (threats->count)
        qsort(threats->items, threats->count, sizeof(threat_t), worse_first);
    return is_sound;
}

int64_t lookup_back_off_ms(int64_t first_ms, unsigned failures, uint64_t chance) {
    int64_t wait_ms = first_ms;
    for (; failures > 1 && wait_ms < DAY_MS; failures--)
        wait_ms *= 2;
    wait_ms += (int64_t)(chance % (uint64_t)wait_ms);
    return MIN(wait_ms, DAY_MS);
}
