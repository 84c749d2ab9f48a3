/* shortwire demo */
#include <inttypes.h>
#include <xxhash.h>

#include "gateway/cli/command_list.h"
#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/clock.h"
#include "proto/model/clicks/click.h"
#include "proto/model/values/timestamp.h"

#define SAMPLE_TAG "sample"

enum { DAYS = 30, BOT_PERCENT = 12, RETURNING_PERCENT = 25 };

/* The destinations are names kept for documentation. */
static const struct {
    const char *name, *title, *tag, *options;
    unsigned daily_clicks, peak_days_ago;
} samples[] = {
    {"launch", "Product launch", "campaign", "", 150, 9},
    {"app", "Get the app", "product",
     ",\"rules\":[{\"match_kind\":\"os\",\"match_value\":\"ios\",\"destination_url\":\"https://"
     "example.com/app/ios\"},"
     "{\"match_kind\":\"os\",\"match_value\":\"android\",\"destination_url\":\"https://example.com/"
     "app/android\"}]",
     110, 21},
    {"pricing", "Pricing page, split test", "product",
     ",\"rules\":[{\"match_kind\":\"split\",\"match_value\":\"50\",\"destination_url\":\"https://"
     "example.com/pricing-b\"}]",
     70, 8},
    {"newsletter", "Monthly newsletter", "campaign", ",\"forward_query\":true", 45, 3},
    {"menu", "QR code on the menu", "print", "", 35, DAYS},
    {"docs", "Getting started guide", "product", "", 30, DAYS},
    {"webinar", "Webinar registration", "campaign", "", 18, 15},
    {"jobs", "Open positions", "company", "", 10, DAYS},
    {"report", "Annual report, password \\\"sample\\\"", "company", ",\"password\":\"sample\"", 4,
     DAYS},
};

static const char *const countries[] = {"US", "DE", "GB", "IN", "FR", "BR",
                                        "CA", "JP", "NL", "AU", "ES", "SE"};
static const char *const devices[] = {"mobile", "desktop", "tablet"};
static const char *const referrers[] = {
    "", "social.example", "search.example", "news.example", "mail.example", "blog.example"};
/* How busy each third hour of a UTC day is. */
static const unsigned hours[] = {0,  3,  6,  6,  9,  9,  9,  12, 12, 12,
                                 12, 15, 15, 15, 15, 18, 18, 18, 21};

/* A fixed series, so that a repeated run makes the same events, which are then not counted again.
 */
static uint64_t roll(uint64_t *state) {
    return *state = XXH3_64bits(state, sizeof *state);
}

/* Earlier items are more likely to be picked. */
static size_t pick(uint64_t *state, size_t count) {
    uint64_t a = roll(state) % count, b = roll(state) % count, c = roll(state) % (2 * count);
    a = a < b ? a : b;
    return a < c ? a : c;
}

static unsigned clicks_on(size_t sample, int64_t day, unsigned days_ago) {
    uint64_t state = (uint64_t)day * COUNT_OF(samples) + sample;
    bool is_weekend = (day + 4) % 7 == 0 || (day + 4) % 7 == 6;
    unsigned percent = (is_weekend ? 50 : 85) + (unsigned)(roll(&state) % 30) + DAYS - days_ago;
    unsigned peak = samples[sample].peak_days_ago;
    if (peak < DAYS && days_ago <= peak)
        percent += 220U >> (peak - days_ago);
    return samples[sample].daily_clicks * percent / 100;
}

static void add_click(buffer_t *out, arena_t *arena, size_t sample, int64_t day, unsigned number) {
    uint64_t state = ((uint64_t)day * COUNT_OF(samples) + sample) << 20 | number;
    int64_t at_ms = day * DAY_MS + hours[roll(&state) % COUNT_OF(hours)] * HOUR_MS +
                    (int64_t)(roll(&state) % (3 * HOUR_MS));
    if (at_ms > clock_wall_ms())
        return;
    bool is_bot = roll(&state) % 100 < BOT_PERCENT;
    uint64_t visitor = ((uint64_t)day * COUNT_OF(samples) + sample) << 32 |
                       (roll(&state) % 100 < RETURNING_PERCENT ? number / 2 : number);
    uint64_t hash = roll(&visitor);
    buffer_printf(out,
                  "{\"event_id\":\"sample-%s-%" PRId64
                  "-%u\",\"tenant_id\":\"%s\",\"code\":\"sample-%s\",\"occurred_at\":\"%s\",\"edge_"
                  "pop\":\"demo\",\"traffic_class\":\"%s\"",
                  samples[sample].name, day, number, TENANT_DEFAULT, samples[sample].name,
                  timestamp_format(arena, at_ms).ptr, is_bot ? "bot" : "human");
    buffer_printf(out, ",\"country\":\"%s\"", countries[pick(&state, COUNT_OF(countries))]);
    buffer_printf(out, ",\"device_class\":\"%s\"", devices[pick(&state, COUNT_OF(devices))]);
    buffer_printf(out, ",\"referrer_host\":\"%s\"", referrers[pick(&state, COUNT_OF(referrers))]);
    buffer_printf(out, ",\"hll\":{\"register\":%u,\"rank\":%d}}\n",
                  (unsigned)(hash >> (64 - MARK_REGISTER_BITS)),
                  1 + __builtin_ctzll(hash | UINT64_C(1) << (MARK_MAX_RANK - 1)));
}

static status_t count_links(invocation_t *invocation, const char *tag, size_t *count) {
    json_t *reply;
    TRY(remote_call_with_retries(invocation->remote,
                                 &(call_t){.path = "/links", .query = {{"tag", tag}}}, &reply));
    *count = json_array_size(json_object_get(reply, "links"));
    json_decref(reply);
    return ST_OK;
}

/* Samples that an earlier run made are not an error. */
static status_t check_empty(invocation_t *invocation) {
    size_t all = 0, tagged = 0;
    /* Only the operator can replay clicks, and this asks whether the key is that one. */
    TRY(remote_call_with_retries(invocation->remote,
                                 &(call_t){.path = "/tenants", .query = {{"limit", "1"}}}, NULL));
    TRY(count_links(invocation, NULL, &all));
    TRY(count_links(invocation, SAMPLE_TAG, &tagged));
    if (all == tagged && all <= COUNT_OF(samples))
        return ST_OK;
    return problem_set(invocation->problem, ST_REFUSED,
                       "there are real links here, and made-up clicks would stay in their tenant's "
                       "stats for good; "
                       "start another server with an empty --data directory");
}

static status_t add_sample(invocation_t *invocation, size_t sample, uint64_t *clicks) {
    arena_t *arena = invocation->arena;
    slice_t link =
        arena_printf(arena,
                     "{\"custom_alias\":\"sample-%s\",\"long_url\":\"https://example.com/"
                     "%s\",\"title\":\"Sample: %s\",\"tags\":[\"" SAMPLE_TAG "\",\"%s\"]%s}",
                     samples[sample].name, samples[sample].name, samples[sample].title,
                     samples[sample].tag, samples[sample].options);
    status_t status = remote_call_with_retries(
        invocation->remote, &(call_t){.method = "POST", .path = "/shorten", .body = link}, NULL);
    if (status != ST_ALIAS_TAKEN)
        TRY(status);
    buffer_t lines = {0};
    int64_t today = clock_wall_ms() / DAY_MS;
    for (unsigned days_ago = DAYS; days_ago-- > 0;)
        for (unsigned i = 0, count = clicks_on(sample, today - days_ago, days_ago); i < count; i++)
            add_click(&lines, arena, sample, today - days_ago, i);
    json_t *reply = NULL;
    status = remote_call_with_retries(invocation->remote,
                                      &(call_t){.method = "POST",
                                                .path = "/clicks",
                                                .body = buffer_slice(&lines),
                                                .content_type = "application/x-ndjson"},
                                      &reply);
    *clicks += reply_count(reply, "accepted");
    json_decref(reply);
    buffer_free(&lines);
    return status;
}

static status_t run(invocation_t *invocation) {
    uint64_t clicks = 0;
    TRY(check_empty(invocation));
    for (size_t sample = COUNT_OF(samples); sample-- > 0;)
        TRY(add_sample(invocation, sample, &clicks));
    terminal_print("There are %zu links tagged \"" SAMPLE_TAG "\", with %" PRIu64
                   " new made-up clicks over %d days.",
                   COUNT_OF(samples), clicks, DAYS);
    terminal_print("To see them in the dashboard, open:");
    return sign_in_command.run(invocation);
}

const command_t demo_command = {
    .name = "demo",
    .summary = "Fill an empty deployment with sample links and made-up clicks",
    .examples = "\n--data /tmp/trial",
    .is_remote = true,
    .run = run,
};
