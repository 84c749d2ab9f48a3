/* What the files of the directory share. */
#ifndef ACTORS_DIRECTORY_HANDLERS_H
#define ACTORS_DIRECTORY_HANDLERS_H

#include "actors/runtime/actor.h"
#include "proto/model/links/audit.h"

typedef struct {
    uint64_t key; /* a hash of the job's name and variant */
    int64_t renewed_at_ms;
    job_lease_t lease;
} lease_entry_t;

/* What the directory keeps only in memory. Only quick reads touch it. */
typedef struct {
    peer_status_t peers[REGION_COUNT]; /* as region sync last reported them */
    size_t count;
    int64_t reported_at_ms;
    lease_entry_t leases[256];
} directory_state_t;

/* job_leases.c */
handler_fn directory_claim_job;

/* members.c */
handler_fn directory_join;
handler_fn directory_watch_cluster;
handler_fn directory_configure;
handler_fn directory_keep_cluster;
/* At the first start, this makes the record that the first save will store. */
status_t directory_load_cluster(call_t *call, cluster_t *cluster);
void directory_save_cluster(call_t *call, cluster_t *cluster);

/* version.c */
handler_fn directory_take_version_report;
void directory_copy_version(cluster_t *cluster, const cluster_t *home);

/* moves.c */
handler_fn directory_begin_move;
handler_fn directory_end_move;
handler_fn directory_hold_moves;
handler_fn directory_drain_shard;
handler_fn directory_retire_shard;

/* accounts.c */
handler_fn directory_put_tenant;
handler_fn directory_keep_built_in_tenants;
handler_fn directory_create_key;
handler_fn directory_revoke_key;
/* ST_NOT_FOUND, with a problem, unless that tenant exists. */
status_t directory_check_tenant(call_t *call, slice_t tenant_id);
/* Changes how many records of a kind the tenant has; ST_QUOTA past the limit. */
status_t directory_count_up(call_t *call, char kind, slice_t tenant_id, int64_t amount,
                            int64_t limit, const char *what);
/* Adds an entry to the call's change. */
void directory_audit(call_t *call, audit_entry_t entry);
handler_fn directory_list_audit;

/* domains.c */
handler_fn directory_put_domain;
handler_fn directory_delete_domain;
handler_fn directory_certify_domain;

/* revocations.c */
handler_fn directory_put_revocation;
handler_fn directory_settle_revocation;
handler_fn directory_list_revocations;
handler_fn directory_shrink_revocation_set;
handler_fn directory_audit_blocks;
/* The last revocations of the codes that differ from this one's only in case. */
status_t directory_load_spellings(call_t *call, const revocation_t *like, revocation_list_t *found);

/* ledgers.c */
/* Notes a revocation or a lifting that was decided here. */
status_t directory_enter_in_revocation_state(call_t *call, const revocation_t *revocation);
status_t directory_merge_revocation_state(call_t *call, slice_t record);
/* Before this region writes revocations to links that another has decided about so far. */
status_t directory_renew_unsettled(call_t *call, region_ownership_t before,
                                   region_ownership_t after);

/* regions.c */
handler_fn directory_admit_region;
handler_fn directory_end_region;
handler_fn directory_take_region_news;
handler_fn directory_keep_peer_report;
handler_fn directory_give_peer_report;
status_t directory_region_ownership(call_t *call, region_ownership_t *region_ownership);
/* Refers the request to home, unless this is it. */
status_t directory_check_home(call_t *call);

/* feed.c */
handler_fn directory_feed_changes;
handler_fn directory_feed_copy;
handler_fn directory_take_feed;
handler_fn directory_get_bookmark;

/* sessions.c */
handler_fn directory_swap_session;

/* mirrors.c */
handler_fn directory_copy_accounts;
handler_fn directory_list_changes;

#endif
