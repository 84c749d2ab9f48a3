#include "proto/model/values/decimal.h"

bool decimal_parse(slice_t text, unsigned places, uint64_t *units) {
    slice_t fraction = text;
    slice_t whole = slice_cut(&fraction, '.');
    uint64_t value = 0;
    if (whole.len ? !slice_to_u64(whole, &value) || value > UINT32_MAX : !fraction.len)
        return false;
    for (size_t i = 0; i < fraction.len; i++)
        if (!ascii_is_digit(fraction.ptr[i]) || (i >= places && fraction.ptr[i] != '0'))
            return false;
    for (size_t i = 0; i < places; i++)
        value = value * 10 + (i < fraction.len ? (uint64_t)(fraction.ptr[i] - '0') : 0);
    *units = value;
    return true;
}
