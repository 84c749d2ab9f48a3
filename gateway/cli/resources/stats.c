/* shortwire stats */
#include <inttypes.h>

#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/command_list.h"
#include "gateway/cli/terminal/terminal.h"

enum { CHART_MAX_ROWS = 31, BAR_MAX_WIDTH = 40, EIGHTHS = 8, SHARES_SHOWN = 5 };

/* Every count above 0 gets a visible bar. */
static slice_t bar_of(arena_t *arena, uint64_t count, uint64_t most) {
    static const char *const ends[EIGHTHS] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    if (!count)
        return SLICE("");
    unsigned length = (unsigned)((double)count / (double)most * BAR_MAX_WIDTH * EIGHTHS);
    length += !length;
    slice_t bar = SLICE("");
    for (; length >= EIGHTHS; length -= EIGHTHS)
        bar = arena_printf(arena, "%.*s█", SLICE_ARG(bar));
    return arena_printf(arena, "%.*s%s", SLICE_ARG(bar), ends[length]);
}

static void print_chart(arena_t *arena, const json_t *periods, const char *unit) {
    size_t count = json_array_size(periods);
    size_t step = (count + CHART_MAX_ROWS - 1) / CHART_MAX_ROWS;
    uint64_t sums[CHART_MAX_ROWS] = {0}, most = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t sum = sums[i / step] += reply_count(json_array_get(periods, i), "human_clicks");
        most = sum > most ? sum : most;
    }
    if (!most)
        return;
    puts("");
    if (step > 1)
        terminal_print("Each bar is the %zu %ss from its date on:", step, unit);
    int digits = (int)arena_printf(arena, "%" PRIu64, most).len;
    for (size_t i = 0; i < count; i += step)
        terminal_print("%s  %*" PRIu64 "%s%.*s", reply_text(json_array_get(periods, i), unit, "?"),
                       digits, sums[i / step], sums[i / step] ? " " : "",
                       SLICE_ARG(bar_of(arena, sums[i / step], most)));
}

/* The server puts the largest first. */
static slice_t shares_of(arena_t *arena, json_t *shares) {
    slice_t text = SLICE("");
    void *at = json_object_iter(shares);
    for (size_t i = 0; at && i < SHARES_SHOWN; i++, at = json_object_iter_next(shares, at))
        text =
            arena_printf(arena, "%.*s%s%s %" PRIu64, SLICE_ARG(text), i ? ", " : "",
                         json_object_iter_key(at), reply_count(shares, json_object_iter_key(at)));
    return at ? arena_printf(arena, "%.*s, …", SLICE_ARG(text)) : text;
}

static void show_stats(const invocation_t *invocation, json_t *stats) {
    arena_t *arena = invocation->arena;
    uint64_t humans = reply_count(stats, "human_clicks");
    uint64_t imported = reply_count(stats, "imported_clicks");
    terminal_print("From %s to %s (UTC)", reply_text(stats, "from", "?"),
                   reply_text(stats, "to", "?"));
    terminal_print("Clicks: %" PRIu64 " human (about %" PRIu64 " unique), %" PRIu64 " by bots%s",
                   humans, reply_count(stats, "unique_estimate"), reply_count(stats, "bot_clicks"),
                   imported ? arena_printf(arena, ", %" PRIu64 " imported", imported).ptr : "");
    const json_t *hours = json_object_get(stats, "hours");
    print_chart(arena, hours ? hours : json_object_get(stats, "days"), hours ? "hour" : "day");
    if (!humans)
        return;
    puts("");
    static const char *const kinds[][2] = {
        {"Countries", "countries"}, {"Devices", "devices"}, {"Referrers", "referrers"}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        terminal_print("%-9s  %.*s", kinds[i][0],
                       SLICE_ARG(shares_of(arena, json_object_get(stats, kinds[i][1]))));
}

/* clang-format off */
const command_t stats_commands[] = {
    {.name = "stats",
     .summary = "Chart the clicks of a link, or of all the tenant's links",
     .operands = "[CODE|SHORT_URL]",
     .examples = "spring\nspring --from 2031-05-01 --to 2031-05-01 --interval hour\n--json",
     .fields = {DAY_FIELDS, {{"interval", "day|hour", "What a bar stands for"}, "interval", FIELD_QUERY},
                DOMAIN_FIELD, TENANT_FIELD},
     CALLS(.path = "/links/{}/stats", .path_if_bare = "/stats", .names_link = true, .show = show_stats)},
    {0},
};
/* clang-format on */
