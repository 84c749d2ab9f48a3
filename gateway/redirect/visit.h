/* The redirect path: from a requested code to a redirect and a click. */
#ifndef GATEWAY_REDIRECT_VISIT_H
#define GATEWAY_REDIRECT_VISIT_H

#include "gateway/clicks/clicks.h"
#include "gateway/redirect/client_address.h"
#include "gateway/redirect/pages.h"
#include "gateway/service/service.h"
#include "gateway/state/limits/click_leases.h"

/* What visits are served with. */
typedef struct {
    const service_t *service;
    const client_finder_t *client_finder;
    pages_t *pages;
    clicks_t *clicks;
    click_leases_t *click_leases;
    /* Answers the default domain's root, or returns false. NULL without the dashboard. */
    bool (*serve_front_page)(request_t *request);
} visits_t;

/* Also serves the root of each domain. The request may be deferred. */
void visit_serve(const visits_t *visits, request_t *request);

#endif
