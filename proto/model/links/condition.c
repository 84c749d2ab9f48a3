#include "proto/model/links/condition.h"

#include "proto/model/clicks/visitor_headers.h"
#include "proto/model/url/host.h"
#include "proto/model/url/query.h"
#include "proto/model/values/country.h"
#include "proto/model/values/decimal.h"
#include "proto/model/values/language.h"
#include "proto/model/values/text.h"
#include "proto/model/values/timestamp.h"

enum { QUOTED_MAX_BYTES = 40, BUCKETS_PER_PERCENT = SPLIT_BUCKETS / 100, PERCENT_PLACES = 2 };

struct traits {
    arena_t *arena;
    const visitor_t *visitor;
    unsigned first_bucket;
    bool knows_agent, knows_language, knows_referrer, knows_parameters;
    agent_t agent;
    slice_t language;
    slice_t referrer;
    struct {
        query_parameter_t *items;
        size_t count;
    } parameters;
};

traits_t *traits_new(arena_t *arena, const visitor_t *visitor) {
    traits_t *self = arena_alloc(arena, sizeof *self);
    self->arena = arena;
    self->visitor = visitor;
    return self;
}

static status_t refuse(problem_t *problem, slice_t value, const char *why) {
    return problem_set(problem, ST_INVALID_FIELD, "The match_value \"%.*s\" %s",
                       SLICE_ARG(slice_head(value, QUOTED_MAX_BYTES)), why);
}

/* Each normalise_ function is given trimmed text without control characters. */
static status_t normalise_country(arena_t *arena, slice_t *value, problem_t *problem) {
    slice_t country = country_parse(arena, *value);
    if (!country.len)
        return refuse(problem, *value, "is not a country. Write a two-letter code, such as DE.");
    if (slice_is(country, "UK"))
        return refuse(problem, *value, "would match nobody. The United Kingdom's code is GB.");
    *value = country;
    return ST_OK;
}

static bool matches_country(slice_t value, traits_t *traits) {
    return value.len && slice_equal_nocase(value, traits->visitor->country);
}

static const agent_t *agent_of(traits_t *traits) {
    if (traits->visitor->agent)
        return traits->visitor->agent;
    if (!traits->knows_agent)
        traits->agent = agent_classify(traits->visitor->user_agent);
    traits->knows_agent = true;
    return &traits->agent;
}

static status_t normalise_device(arena_t *arena, slice_t *value, problem_t *problem) {
    *value = text_lower(arena, *value);
    for (device_t device = DEVICE_DESKTOP; device <= DEVICE_TABLET; device++)
        if (slice_is(*value, device_name(device)))
            return ST_OK;
    return refuse(problem, *value, "is not a device. Use mobile, tablet or desktop.");
}

static bool matches_device(slice_t value, traits_t *traits) {
    return slice_is(value, device_name(agent_of(traits)->device));
}

static status_t normalise_os(arena_t *arena, slice_t *value, problem_t *problem) {
    *value = text_lower(arena, *value);
    for (os_t os = OS_IOS; os <= OS_LINUX; os++)
        if (slice_is(*value, os_name(os)))
            return ST_OK;
    return refuse(problem, *value,
                  "is not an operating system. Use ios, android, windows, macos or linux.");
}

static bool matches_os(slice_t value, traits_t *traits) {
    return slice_is(value, os_name(agent_of(traits)->os));
}

static status_t normalise_language(arena_t *arena, slice_t *value, problem_t *problem) {
    slice_t tag = language_canonical(arena, *value);
    if (!tag.len)
        return refuse(problem, *value, "is not a language. Write one tag, such as de or pt-BR.");
    *value = tag;
    return ST_OK;
}

static bool matches_language(slice_t value, traits_t *traits) {
    if (!traits->knows_language)
        traits->language = language_preferred(traits->visitor->accept_language);
    traits->knows_language = true;
    return language_covers(value, traits->language);
}

static slice_t host_of_referrer(arena_t *arena, slice_t header) {
    return referrer_host(header, arena_alloc(arena, DOMAIN_MAX_BYTES));
}

/* Only a host that can be read back from a Referer header could ever match. */
static status_t normalise_referrer(arena_t *arena, slice_t *value, problem_t *problem) {
    slice_t host = {0};
    if (host_canonical(arena, *value, &host, problem) == ST_OK) {
        slice_t header = arena_printf(arena, "https://%.*s/", SLICE_ARG(host));
        host = host_of_referrer(arena, header);
        if (host.len) {
            *value = host;
            return ST_OK;
        }
    }
    return refuse(problem, *value,
                  "is not a host name. Write one such as example.com, without a scheme, port, "
                  "path or \"*\"; its subdomains match too.");
}

static bool matches_referrer(slice_t value, traits_t *traits) {
    if (!traits->knows_referrer)
        traits->referrer = host_of_referrer(traits->arena, traits->visitor->referrer);
    traits->knows_referrer = true;
    slice_t host = traits->referrer;
    return value.len && slice_ends_with(host, value) &&
           (host.len == value.len || host.ptr[host.len - value.len - 1] == '.');
}

static status_t normalise_query(arena_t *arena, slice_t *value, problem_t *problem) {
    slice_t parameter = *value;
    while (slice_starts_with(parameter, SLICE("?")))
        parameter = slice_trim(slice_skip(parameter, 1));
    if (!query_parameter_decode(arena, parameter).name.len)
        return refuse(problem, *value, "names no parameter. Write key or key=value.");
    if (slice_has(parameter, '&'))
        return refuse(problem, *value,
                      "holds more than one parameter. Put the others under \"and\", or write %26 "
                      "for an ampersand.");
    *value = parameter;
    return ST_OK;
}

static bool matches_query(slice_t value, traits_t *traits) {
    for (slice_t rest = traits->visitor->query; !traits->knows_parameters && rest.len;) {
        query_parameter_t sent = query_parameter_decode(traits->arena, slice_cut(&rest, '&'));
        if (sent.name.len)
            LIST_ADD(traits->arena, traits->parameters) = sent;
    }
    traits->knows_parameters = true;

    query_parameter_t wanted = query_parameter_decode(traits->arena, value);
    bool any_value = !slice_has(value, '=');
    for (size_t i = 0; i < traits->parameters.count; i++) {
        const query_parameter_t *sent = &traits->parameters.items[i];
        if (slice_equal(sent->name, wanted.name) &&
            (any_value || slice_equal(sent->value, wanted.value)))
            return true;
    }
    return false;
}

/* From its first moment up to, but not including, its last. */
typedef struct {
    int64_t from_ms;
    int64_t until_ms;
} period_t;

static status_t period_parse(slice_t text, period_t *period, problem_t *problem) {
    *period = (period_t){INT64_MIN, INT64_MAX};
    slice_t from = slice_cut(&text, '/');
    if (from.len)
        TRY(timestamp_parse(from, DATE_MEANS_START, &period->from_ms, problem));
    return text.len ? timestamp_parse(text, DATE_MEANS_END, &period->until_ms, problem) : ST_OK;
}

/* A bare date stays one, since as an end it would otherwise be shown as the day after. */
static status_t normalise_moment(arena_t *arena, slice_t *text, problem_t *problem) {
    *text = slice_trim(*text);
    if (!text->len)
        return ST_OK;
    int64_t start_ms, end_ms;
    if (timestamp_parse(*text, DATE_MEANS_START, &start_ms, problem) != ST_OK ||
        timestamp_parse(*text, DATE_MEANS_END, &end_ms, problem) != ST_OK)
        return refuse(problem, *text,
                      arena_printf(arena, "cannot be read. %s", problem->detail).ptr);
    *text = start_ms == end_ms ? timestamp_format(arena, start_ms)
                               : timestamp_format_day(arena, start_ms);
    return ST_OK;
}

static status_t normalise_time(arena_t *arena, slice_t *value, problem_t *problem) {
    slice_t until = *value;
    slice_t from = slice_cut(&until, '/');
    if (!slice_has(*value, '/') || slice_has(until, '/') || (!from.len && !until.len))
        return refuse(problem, *value,
                      "is not a period. Write FROM/UNTIL with one slash, as in "
                      "2031-05-01T10:00:00Z/2031-05-31; one of the two may be left out.");
    TRY(normalise_moment(arena, &from, problem));
    TRY(normalise_moment(arena, &until, problem));
    slice_t text = arena_printf(arena, "%.*s/%.*s", SLICE_ARG(from), SLICE_ARG(until));
    period_t period;
    if (period_parse(text, &period, problem) != ST_OK || period.from_ms >= period.until_ms)
        return refuse(problem, *value, "does not end after it starts. Put the earlier time first.");
    *value = text;
    return ST_OK;
}

static bool matches_time(slice_t value, traits_t *traits) {
    period_t period;
    problem_t ignored;
    int64_t now_ms = traits->visitor->now_ms;
    return period_parse(value, &period, &ignored) == ST_OK && now_ms >= period.from_ms &&
           now_ms < period.until_ms;
}

static bool share_parse(slice_t percentage, unsigned *buckets) {
    uint64_t units;
    if (!decimal_parse(percentage, PERCENT_PLACES, &units) || units > SPLIT_BUCKETS)
        return false;
    *buckets = (unsigned)units;
    return true;
}

static status_t normalise_split(arena_t *arena, slice_t *value, problem_t *problem) {
    slice_t number = *value;
    if (slice_ends_with(number, SLICE("%")))
        number = slice_trim(slice_head(number, number.len - 1));
    unsigned buckets;
    if (!share_parse(number, &buckets))
        return refuse(problem, *value,
                      "is not a percentage. Write a number from 0 to 100 with at most two "
                      "decimals, such as 30.");
    *value = arena_printf(arena, "%u.%02u", buckets / BUCKETS_PER_PERCENT,
                          buckets % BUCKETS_PER_PERCENT);
    while (slice_ends_with(*value, SLICE("0")))
        value->len--;
    if (slice_ends_with(*value, SLICE(".")))
        value->len--;
    return ST_OK;
}

static bool matches_split(slice_t value, traits_t *traits) {
    unsigned buckets, bucket = traits->visitor->bucket;
    return share_parse(value, &buckets) && bucket >= traits->first_bucket &&
           bucket - traits->first_bucket < buckets;
}

typedef struct {
    const char *name;
    status_t (*normalise)(arena_t *arena, slice_t *value, problem_t *problem);
    bool (*matches)(slice_t value, traits_t *traits);
} kind_t;

static const kind_t kinds[] = {
    {"country", normalise_country, matches_country},
    {"device", normalise_device, matches_device},
    {"os", normalise_os, matches_os},
    {"language", normalise_language, matches_language},
    {"referrer_host", normalise_referrer, matches_referrer},
    {"query", normalise_query, matches_query},
    {"time", normalise_time, matches_time},
    {"split", normalise_split, matches_split},
};

static const kind_t *kind_named(slice_t name) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (slice_is(name, kinds[i].name))
            return &kinds[i];
    return NULL;
}

static status_t refuse_kind(arena_t *arena, slice_t typed, problem_t *problem) {
    const char *names = kinds[0].name;
    for (size_t i = 1; i < COUNT_OF(kinds); i++)
        names = arena_printf(arena, "%s, %s", names, kinds[i].name).ptr;
    return problem_set(problem, ST_INVALID_FIELD,
                       "The match_kind \"%.*s\" is not known. Use one of: %s.",
                       SLICE_ARG(slice_head(typed, QUOTED_MAX_BYTES)), names);
}

static status_t normalise_value(arena_t *arena, const kind_t *kind, slice_t *value,
                                problem_t *problem) {
    if (value->len > CONDITION_VALUE_MAX_BYTES)
        return problem_set(problem, ST_INVALID_FIELD,
                           "The match_value is %zu bytes long; the limit is %d.", value->len,
                           CONDITION_VALUE_MAX_BYTES);
    if (!slice_is_utf8(*value) || text_has_control(*value))
        return problem_set(problem, ST_INVALID_FIELD,
                           "The match_value must be UTF-8 text without control characters.");
    return kind->normalise(arena, value, problem);
}

status_t condition_normalise(arena_t *arena, condition_t *self, problem_t *problem) {
    const kind_t *kind = kind_named(text_lower(arena, slice_trim(self->match_kind)));
    if (!kind)
        return problem_blame(problem, "match_kind", refuse_kind(arena, self->match_kind, problem));
    slice_t value = slice_trim(self->match_value);
    TRY(problem_blame(problem, "match_value", normalise_value(arena, kind, &value, problem)));
    *self = (condition_t){.match_kind = slice_of(kind->name), .match_value = value};
    return ST_OK;
}

bool condition_is_split(const condition_t *self) {
    return slice_is(self->match_kind, "split");
}

unsigned condition_share(const condition_t *self) {
    unsigned buckets;
    return condition_is_split(self) && share_parse(self->match_value, &buckets) ? buckets : 0;
}

bool condition_matches(const condition_t *self, traits_t *traits, unsigned first_bucket) {
    const kind_t *kind = kind_named(self->match_kind);
    traits->first_bucket = first_bucket;
    return kind && kind->matches(self->match_value, traits);
}
