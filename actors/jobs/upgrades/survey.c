#include "actors/jobs/upgrades/survey.h"

#include <inttypes.h>

#include "proto/model/values/text.h"

enum { MAX_REASONS = 20 };

static void lower(uint64_t *version, uint64_t to) {
    *version = version_or_first(to) < *version ? version_or_first(to) : *version;
}

static void add_reason(survey_t *self, slice_t reason) {
    text_list_t *behind = &self->own.behind;
    if (behind->count < MAX_REASONS && !texts_include(*behind, reason))
        LIST_ADD(self->arena, *behind) = reason;
}

static void add_program_reason(survey_t *self, const char *name, uint64_t program) {
    add_reason(self, program ? arena_printf(self->arena, "%s runs version %" PRIu64, name, program)
                             : arena_printf(self->arena, "%s does not answer", name));
}

survey_t survey_begin(arena_t *arena, const cluster_t *cluster, bool is_exposed) {
    return (survey_t){arena,           cluster,
                      is_exposed,      {.supported = program_version, .adopted = program_version},
                      program_version, program_version};
}

static void add_senders(survey_t *self, const version_status_t *status) {
    for (size_t i = 0; i < status->older_senders.count; i++) {
        const older_sender_t *sender = &status->older_senders.items[i];
        lower(&self->own.supported, sender->program);
        slice_t name =
            arena_printf(self->arena, "a %s%s%.*s", sender->is_gateway ? "gateway" : "process",
                         sender->address.len ? " at " : "", SLICE_ARG(sender->address));
        add_program_reason(self, name.ptr, sender->program);
    }
    if (self->is_exposed && status->has_just_started) {
        lower(&self->own.supported, cluster_minimum_program(self->cluster));
        add_reason(self, SLICE("a process that has just started is still listening for gateways"));
    }
}

void survey_add_actor(survey_t *self, const char *name, uint64_t program,
                      const version_status_t *status) {
    uint64_t minimum = cluster_minimum_program(self->cluster);
    /* An answer without a status says nothing of the gateways that the actor has heard. */
    lower(&self->own.supported, status ? program : minimum);
    lower(&self->own.adopted, status ? status->format : cluster_deployment_version(self->cluster));
    if (!status || program < program_version)
        add_program_reason(self, name, program < program_version ? program : 0);
    else if (status->format < minimum)
        add_reason(self, arena_printf(self->arena, "%s has yet to store the new format", name));
    if (status && minimum < program_version)
        add_senders(self, status);
}

void survey_add_region(survey_t *self, uint64_t number, uint64_t program, const cluster_t *there) {
    const char *name = arena_printf(self->arena, "region %" PRIu64, number).ptr;
    /* An older directory keeps no such figures, but may still have what a newer one left. */
    upgrade_t theirs = program >= program_version ? there->upgrade : (upgrade_t){0};
    /* A region that has reached the version no longer surveys itself. */
    if (program >= program_version && cluster_deployment_version(there) >= program_version)
        theirs.supported = theirs.adopted = program_version;
    lower(&self->supported_elsewhere, theirs.supported);
    lower(&self->adopted_elsewhere, theirs.adopted);
    /* Each side repeats only the other's own reasons, or a reason would go back and forth for ever.
     */
    bool is_theirs = number == HOME_REGION ? !self->own.behind.count
                                           : theirs.supported < program_version ||
                                                 theirs.adopted < cluster_minimum_program(there);
    if (program < program_version)
        add_program_reason(self, name, program);
    for (size_t i = 0; is_theirs && i < theirs.behind.count; i++)
        if (!slice_starts_with(theirs.behind.items[i], SLICE("in region ")))
            add_reason(self, arena_printf(self->arena, "in %s, %.*s", name,
                                          SLICE_ARG(theirs.behind.items[i])));
        else if (number == HOME_REGION)
            add_reason(self, theirs.behind.items[i]);
}

version_report_t survey_conclude(const survey_t *self) {
    const cluster_t *cluster = self->cluster;
    version_report_t report = {cluster->version, cluster->deployment_version, self->own};
    report.upgrade.minimum = cluster->upgrade.minimum;
    if (cluster->region_ownership.own != HOME_REGION)
        return report;
    uint64_t supported = self->own.supported, adopted = self->own.adopted;
    lower(&supported, self->supported_elsewhere);
    lower(&adopted, self->adopted_elsewhere);
    lower(&adopted, cluster_minimum_program(cluster));
    if (supported > cluster_minimum_program(cluster))
        report.upgrade.minimum = supported;
    if (adopted > cluster_deployment_version(cluster))
        report.deployment_version = adopted;
    if (report.deployment_version < program_version && !report.upgrade.behind.count)
        LIST_ADD(self->arena, report.upgrade.behind) = SLICE("the processes are agreeing on it");
    return report;
}
