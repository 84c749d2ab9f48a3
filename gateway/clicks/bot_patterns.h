/* The operator's own signs of a bot, from --bot-patterns. */
#ifndef GATEWAY_CLICKS_BOT_PATTERNS_H
#define GATEWAY_CLICKS_BOT_PATTERNS_H

#include "proto/base/slice.h"
#include "proto/base/status.h"

/* Never changes once made, so threads may share it. */
typedef struct bot_patterns bot_patterns_t;

/* One pattern a line; blank lines and those that start with # are skipped. NULL on failure. */
bot_patterns_t *bot_patterns_load(const char *path, problem_t *problem);
void bot_patterns_destroy(bot_patterns_t **self_p);

/* Whether a pattern occurs in the user agent as plain text, in any ASCII case. False for NULL. */
bool bot_patterns_match(const bot_patterns_t *self, slice_t user_agent);

#endif
