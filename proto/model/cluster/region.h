/* Regions: whole deployments that copy from one another. Each code has one that decides about it.
 */
#ifndef PROTO_MODEL_CLUSTER_REGION_H
#define PROTO_MODEL_CLUSTER_REGION_H

#include "proto/codec/codec.h"
#include "proto/model/links/generated_code.h"

enum { HOME_REGION = 0, REGION_MAX_ADDRESSES = 16 };

/* The numbers are stored and sent. */
typedef enum {
    REGION_FILLING = 0, /* home still decides its codes */
    REGION_ACTIVE = 1,
    REGION_GONE = 2,       /* nobody decides them, while home collects the others' copies */
    REGION_TAKEN_OVER = 3, /* home does again, and the number is free */
} region_state_t;

/* clang-format off */
#define REGION_FIELDS(F, R) \
    F(R, 1, u64, number) \
    F(R, 2, u64, deployment) \
    F(R, 3, u64, state) \
    F(R, 4, text_list, endpoints) /* its directory's, as it announced them */ \
    F(R, 5, text_list, peers)     /* this deployment's --peer addresses for it, which come first */ \
    F(R, 6, u64, last_restore)    /* tells the copy that counts from others of the same deployment */ \
    F(R, 7, flag, is_recovering)  /* only in an application */
RECORD(region, REGION_FIELDS);
LIST(region);

/* Who decides what, as one deployment sees it. Zeroed is a deployment that is alone. */
#define REGION_OWNERSHIP_FIELDS(F, R) \
    F(R, 1, u64, own)    /* its number */ \
    F(R, 2, u64, handed) /* a bit for each number that home has handed over; its own once it has taken that */ \
    F(R, 3, flag, is_recovering) /* from a restore: it decides nothing until it has what the others have */
RECORD(region_ownership, REGION_OWNERSHIP_FIELDS);
/* clang-format on */

/* For seven letters and digits, the region that their sum names, if that decides; otherwise home.
 */
unsigned region_decider_of(region_ownership_t self, slice_t code);
static inline bool region_decides(region_ownership_t self, slice_t code) {
    return !self.is_recovering &&
           ((!self.own && !self.handed) || region_decider_of(self, code) == self.own);
}
static inline bool region_is_handed_over(region_ownership_t self, uint64_t number) {
    return self.handed >> number % REGION_COUNT & 1;
}
/* Whether this deployment has been given its own share. */
static inline bool region_has_own_share(region_ownership_t self) {
    return !self.own || region_is_handed_over(self, self.own);
}
/* In one word, for keeping in an atomic. */
uint32_t region_ownership_pack(region_ownership_t self);
region_ownership_t region_ownership_unpack(uint32_t packed);

/* NULL when there is none. */
region_t *regions_find(region_list_t regions, uint64_t number);
static inline bool region_is_live(const region_t *self) {
    return self->state <= REGION_ACTIVE;
}
/* Whether a copy of the listed deployment has had another restored in its place. A home that was
 * itself restored lists no endpoints, and cannot tell. */
static inline bool region_was_replaced(const region_t *listed, const region_t *copy) {
    return listed->last_restore != copy->last_restore && listed->endpoints.count &&
           !copy->is_recovering;
}
static inline text_list_t region_addresses(const region_t *self) {
    return self->peers.count ? self->peers : self->endpoints;
}
const char *region_state_name(uint64_t state);

#endif
