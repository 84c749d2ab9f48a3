/* Checking where a link leads as it is made or edited. Only what is in memory can refuse the write;
 * nothing waits for a service. */
#ifndef GATEWAY_SERVICE_ABUSE_SCREENING_H
#define GATEWAY_SERVICE_ABUSE_SCREENING_H

#include "gateway/service/operation.h"

typedef struct {
    decision_t block;  /* after ST_BLOCKED */
    text_list_t urls;  /* those that are new */
    uint64_t digest;   /* of the lists that were asked */
    bool has_findings; /* that are too weak to block */
} screening_t;

/* ST_BLOCKED if a URL that `before` did not have is on a list with a high score, or its host is
 * revoked. `before` is NULL for a new link. */
status_t screening_check(const operation_t *operation, const behaviour_t *before,
                         const link_t *link, screening_t *screening);
/* The same for a domain's root or not-found page, with its audit entry. */
status_t screening_check_fallback(const operation_t *operation, const domain_t *domain,
                                  const char *field, slice_t url);
/* Only the answer: nothing is counted or recorded. */
bool screening_would_block(const service_t *service, arena_t *arena, slice_t url);

/* Counts the blocks, and puts the first BLOCKS_MAX in the audit log if the directory is up. */
void screening_audit(const operation_t *operation, decision_list_t blocks);

/* Once the link is written: files its findings, and queues it for Safe Browsing. */
void screening_follow_up(const operation_t *operation, const link_t *link,
                         const screening_t *screening);

#endif
