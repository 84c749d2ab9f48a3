#include "storage/analytics/rollup.h"

#include "proto/base/log.h"

/* The counts that are kept for both days and hours. */
typedef struct {
    uint64_t human_clicks;
    uint64_t bot_clicks;
    sketch_builder_t visitors;
    breakdown_t countries;
} tally_t;

typedef struct {
    /* In a merge, most hours occur in only one operand. Those are copied without being unpacked. */
    const rollup_t *untouched;
    tally_t tally;
} hour_t;

struct rollup_builder {
    arena_t *arena;
    tally_t day;
    breakdown_t devices;
    breakdown_t referrers;
    /* Nearly every batch lies within one hour. Until a second hour appears, `day` also serves as
     * the tally of `only_hour`, and `hours` is NULL. */
    uint64_t only_hour;
    hour_t *hours;
};

static bool tally_is_empty(const tally_t *self) {
    return !self->human_clicks && !self->bot_clicks;
}

static void tally_add_click(tally_t *self, arena_t *arena, const click_t *click) {
    if (click->is_bot) {
        self->bot_clicks++;
        return;
    }
    self->human_clicks++;
    sketch_add_mark(&self->visitors, arena, click->mark);
    breakdown_add(&self->countries, arena, click_country(click), 1);
}

static void tally_add_rollup(tally_t *self, arena_t *arena, const rollup_t *rollup) {
    self->human_clicks += rollup->human_clicks;
    self->bot_clicks += rollup->bot_clicks;
    sketch_add_sketch(&self->visitors, arena, rollup->visitors);
    breakdown_add_packed(&self->countries, arena, rollup->countries);
}

static rollup_t tally_finish(tally_t *self, arena_t *arena, sketch_precision_t precision) {
    return (rollup_t){.human_clicks = self->human_clicks,
                      .bot_clicks = self->bot_clicks,
                      .visitors = sketch_finish(&self->visitors, arena, precision),
                      .countries = breakdown_pack(&self->countries, arena, SIZE_MAX)};
}

bool rollup_hours(const rollup_t *self, arena_t *arena, rollup_list_t *hours) {
    if (!self->hours.len) {
        *hours = (rollup_list_t){ARENA_ARRAY(arena, rollup_t, 1), 1};
        hours->items[0] = *self;
    } else if (!DECODE(arena, rollup_list, self->hours, hours)) {
        return false;
    }
    for (size_t i = 0; i < hours->count; i++)
        if (hours->items[i].hour >= HOURS_A_DAY)
            return false;
    return true;
}

rollup_builder_t *rollup_builder_new(arena_t *arena) {
    rollup_builder_t *self = ARENA_ARRAY(arena, rollup_builder_t, 1);
    self->arena = arena;
    return self;
}

static void split_into_hours(rollup_builder_t *self) {
    if (self->hours)
        return;
    self->hours = ARENA_ARRAY(self->arena, hour_t, HOURS_A_DAY);
    rollup_t so_far = tally_finish(&self->day, self->arena, SKETCH_FINE);
    tally_add_rollup(&self->hours[self->only_hour].tally, self->arena, &so_far);
}

/* Returns NULL while all clicks are in that one hour. Call it before adding to the day. */
static tally_t *tally_of_hour(rollup_builder_t *self, uint64_t hour) {
    if (tally_is_empty(&self->day))
        self->only_hour = hour;
    if (hour != self->only_hour)
        split_into_hours(self);
    if (!self->hours)
        return NULL;
    hour_t *found = &self->hours[hour];
    if (found->untouched)
        tally_add_rollup(&found->tally, self->arena, found->untouched);
    found->untouched = NULL;
    return &found->tally;
}

rollup_t rollup_of_click(arena_t *arena, const click_t *click) {
    if (click->is_bot)
        return (rollup_t){.bot_clicks = 1, .hour = click_hour(click)};
    sketch_builder_t visitors = {0};
    sketch_add_mark(&visitors, arena, click->mark);
    return (rollup_t){.human_clicks = 1,
                      .visitors = sketch_finish(&visitors, arena, SKETCH_FINE),
                      .countries = breakdown_of_one(arena, click_country(click)),
                      .hour = click_hour(click),
                      .devices = breakdown_of_one(arena, slice_at(&click->device, 1)),
                      .referrers = breakdown_of_one(arena, click->referrer_host)};
}

void rollup_builder_add(rollup_builder_t *self, const click_t *click) {
    tally_t *hour = tally_of_hour(self, click_hour(click));
    if (hour)
        tally_add_click(hour, self->arena, click);
    tally_add_click(&self->day, self->arena, click);
    if (click->is_bot)
        return;
    breakdown_add(&self->devices, self->arena, slice_at(&click->device, 1), 1);
    breakdown_add(&self->referrers, self->arena, click->referrer_host, 1);
}

static bool add_encoded(rollup_builder_t *self, slice_t bytes) {
    rollup_t rollup;
    rollup_list_t hours;
    if (!DECODE(self->arena, rollup, bytes, &rollup) || !rollup_hours(&rollup, self->arena, &hours))
        return false;
    if (rollup.hours.len)
        split_into_hours(self);
    for (const rollup_t *hour = hours.items; hour < hours.items + hours.count; hour++) {
        tally_t *tally = tally_of_hour(self, hour->hour);
        if (tally && rollup.hours.len && tally_is_empty(tally))
            self->hours[hour->hour].untouched = hour;
        else if (tally)
            tally_add_rollup(tally, self->arena, hour);
    }
    tally_add_rollup(&self->day, self->arena, &rollup);
    breakdown_add_packed(&self->devices, self->arena, rollup.devices);
    breakdown_add_packed(&self->referrers, self->arena, rollup.referrers);
    return true;
}

void rollup_builder_add_encoded(rollup_builder_t *self, slice_t rollup) {
    if (!add_encoded(self, rollup))
        log_rarely(LEVEL_ERROR, "analytics", "part of a rollup is damaged and is left out");
}

static slice_t encode_hours(rollup_builder_t *self) {
    rollup_list_t hours = {0};
    for (uint64_t hour = 0; hour < HOURS_A_DAY; hour++) {
        if (self->hours[hour].untouched)
            LIST_ADD(self->arena, hours) = *self->hours[hour].untouched;
        if (tally_is_empty(&self->hours[hour].tally))
            continue;
        rollup_t rollup = tally_finish(&self->hours[hour].tally, self->arena, SKETCH_COARSE);
        rollup.hour = hour;
        LIST_ADD(self->arena, hours) = rollup;
    }
    return ENCODE(self->arena, rollup_list, &hours);
}

rollup_t rollup_builder_finish(rollup_builder_t *self) {
    rollup_t rollup = tally_finish(&self->day, self->arena, SKETCH_FINE);
    rollup.devices = breakdown_pack(&self->devices, self->arena, SIZE_MAX);
    rollup.referrers = breakdown_pack(&self->referrers, self->arena, ROLLUP_MAX_REFERRERS);
    if (self->hours)
        rollup.hours = encode_hours(self);
    else
        rollup.hour = self->only_hour;
    return rollup;
}

void rollup_merge(slice_t key, const slice_t *values, size_t count, buffer_t *merged) {
    (void)key;
    if (count == 1) {
        buffer_add(merged, values[0]);
        return;
    }
    arena_t arena = {0};
    rollup_builder_t *builder = rollup_builder_new(&arena);
    for (size_t i = 0; i < count; i++)
        rollup_builder_add_encoded(builder, values[i]);
    rollup_t rollup = rollup_builder_finish(builder);
    codec_write(merged, &rollup_type, &rollup);
    arena_free(&arena);
}
