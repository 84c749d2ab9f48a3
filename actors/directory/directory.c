#include "actors/directory/directory.h"

#include "actors/directory/handlers.h"

static status_t tick(call_t *call) {
    TRY(directory_keep_cluster(call));
    TRY(directory_shrink_revocation_set(call));
    return directory_keep_built_in_tenants(call);
}

static const handler_t handlers[] = {
    {MSG_JOIN, directory_join},
    {MSG_CLUSTER_WATCH, directory_watch_cluster},
    {MSG_CONFIGURE, directory_configure},
    {MSG_VERSION_REPORT, directory_take_version_report},
    {MSG_JOB_CLAIM, directory_claim_job},
    {MSG_MOVE_BEGIN, directory_begin_move},
    {MSG_MOVE_END, directory_end_move},
    {MSG_MOVES_HOLD, directory_hold_moves},
    {MSG_SHARD_DRAIN, directory_drain_shard},
    {MSG_SHARD_RETIRE, directory_retire_shard},
    {MSG_TENANT_PUT, directory_put_tenant},
    {MSG_KEY_CREATE, directory_create_key},
    {MSG_KEY_REVOKE, directory_revoke_key},
    {MSG_SESSION_SWAP, directory_swap_session},
    {MSG_DOMAIN_PUT, directory_put_domain},
    {MSG_DOMAIN_CERTIFY, directory_certify_domain},
    {MSG_DOMAIN_DELETE, directory_delete_domain},
    {MSG_ACCOUNTS_COPY, directory_copy_accounts},
    {MSG_ACCOUNT_CHANGES, directory_list_changes},
    {MSG_ACCOUNT_AUDIT, directory_list_audit},
    {MSG_REVOCATION_PUT, directory_put_revocation},
    {MSG_REVOCATION_SETTLE, directory_settle_revocation},
    {MSG_REVOCATION_LIST, directory_list_revocations},
    {MSG_BLOCKS_AUDIT, directory_audit_blocks},
    {MSG_REGION_JOIN, directory_admit_region},
    {MSG_REGION_END, directory_end_region},
    {MSG_REGION_NEWS, directory_take_region_news},
    {MSG_PEERS_REPORT, directory_keep_peer_report},
    {MSG_PEERS_STATUS, directory_give_peer_report},
    {MSG_FEED_CHANGES, directory_feed_changes},
    {MSG_FEED_COPY, directory_feed_copy},
    {MSG_FEED_DELIVER, directory_take_feed},
    {MSG_BOOKMARK_GET, directory_get_bookmark},
};

const actor_t directory_actor = {
    .role = ROLE_DIRECTORY,
    .handlers = handlers,
    .handler_count = COUNT_OF(handlers),
    .state_size = sizeof(directory_state_t),
    .tick = tick,
};
