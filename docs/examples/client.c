/* Shortens a URL over ZeroMQ, waits for someone to visit it, shows its stats, and deletes it.
 *
 *     build/example-client tcp://127.0.0.1:7400 data/cluster.secret https://example.com/ [ALIAS]
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "proto/client/shortwire.h"

static bool skip_until_ours(const shortwire_click_t *click, void *code) {
    if (strcmp(click->code, code) != 0)
        return true;
    printf("click %s by a %s\n", click->event_id, click->is_bot ? "bot" : "human");
    return false;
}

static bool demonstrate(shortwire_t *service, const shortwire_link_t *link,
                        shortwire_error_t *error) {
    char code[SHORTWIRE_CODE_SIZE];
    shortwire_cursor_t cursor;
    shortwire_target_t target;
    if (!shortwire_clicks_end(service, &cursor, error) ||
        !shortwire_shorten(service, link, code, error) ||
        !shortwire_resolve(service, NULL, code, &target, error))
        return false;
    printf("/%s leads to %s; visit it within a minute\n", code, target.long_url);
    fflush(stdout);

    shortwire_stats_t stats;
    if (!shortwire_follow_clicks(service, &cursor, 60000, skip_until_ours, code, error) ||
        !shortwire_stats(service, NULL, code, 0, 0, &stats, error))
        return false;
    printf("%" PRIu64 " human and %" PRIu64 " bot clicks\n", stats.human_clicks, stats.bot_clicks);
    return shortwire_delete(service, NULL, code, error);
}

int main(int count, char **words) {
    if (count < 4) {
        fputs("usage: example-client ENDPOINT SECRET_FILE URL [ALIAS]\n", stderr);
        return 2;
    }
    shortwire_error_t error;
    shortwire_t *service = shortwire_open(words[1], words[2], &error);
    shortwire_link_t link = {.long_url = words[3], .alias = words[4]};
    bool is_done = service && demonstrate(service, &link, &error);
    if (!is_done)
        fprintf(stderr, "%s: %s\n", error.code, error.detail);
    shortwire_close(&service);
    return is_done ? 0 : 1;
}
