/* Tenants, keys and domains as the API shows them. */
#ifndef GATEWAY_API_V1_ACCOUNT_JSON_H
#define GATEWAY_API_V1_ACCOUNT_JSON_H

#include <jansson.h>

#include "proto/model/accounts/accounts.h"

json_t *tenant_to_json(arena_t *arena, const tenant_t *tenant);
json_t *scopes_to_json(arena_t *arena, uint64_t scopes);
/* Never with the secret. */
json_t *key_to_json(arena_t *arena, const api_key_t *key);
json_t *domain_to_json(arena_t *arena, const domain_t *domain);

/* The TXT record that proves a claim. */
slice_t domain_proof_name(arena_t *arena, const domain_t *domain);
slice_t domain_proof_value(arena_t *arena, const domain_t *domain);

#endif
