#include "proto/model/cluster/region.h"

#include "proto/model/values/text.h"

unsigned region_decider_of(region_ownership_t self, slice_t code) {
    enum { DIGITS = 10 };
    unsigned sum = 0;
    if (code.len != GENERATED_CODE_LENGTH || !text_is_alnum_or(code, ""))
        return HOME_REGION;
    for (size_t i = 0; i < code.len; i++) {
        char character = ascii_lower(code.ptr[i]);
        sum += (unsigned)(ascii_is_digit(character) ? character - '0' : character - 'a' + DIGITS);
    }
    return region_is_handed_over(self, sum) ? sum % REGION_COUNT : HOME_REGION;
}

uint32_t region_ownership_pack(region_ownership_t self) {
    return (uint32_t)self.is_recovering << 24 | (uint32_t)(self.own % REGION_COUNT) << 16 |
           (uint16_t)self.handed;
}

region_ownership_t region_ownership_unpack(uint32_t packed) {
    return (region_ownership_t){(uint8_t)(packed >> 16), (uint16_t)packed, packed >> 24 != 0};
}

region_t *regions_find(region_list_t regions, uint64_t number) {
    for (size_t i = 0; i < regions.count; i++)
        if (regions.items[i].number == number)
            return &regions.items[i];
    return NULL;
}

const char *region_state_name(uint64_t state) {
    static const char *const names[] = {"filling", "active", "gone", "taken_over"};
    return names[state < COUNT_OF(names) ? state : REGION_GONE];
}
