#include "result/series.h"

#include "base/sort.h"

#define SERIES_TYPE(X, name, number, ...) {number, sizeof((uint8_t[]){__VA_ARGS__}), {__VA_ARGS__}},
const struct series_type series_types[SERIES_COUNT] = {EACH_SERIES(SERIES_TYPE, )};

size_t series_field(const struct series_type *type, enum field_role role)
{
    for (size_t field = 0; field < type->field_count; field++)
        if (role_of(type, field) == role)
            return field;
    return 0;
}

void series_renumber(u64_vector series[SERIES_COUNT], enum field_role role,
                     uint32_t (*renumber)(void *context, uint32_t old), void *context)
{
    for (size_t id = 0; id < SERIES_COUNT; id++) {
        const struct series_type *type = &series_types[id];
        for (size_t field = 0; field < type->field_count; field++) {
            if (role_of(type, field) != role)
                continue;
            for (size_t at = field; at < series[id].count; at += type->field_count)
                if (series[id].items[at] != NONE)
                    series[id].items[at] = renumber(context, (uint32_t)series[id].items[at]);
        }
    }
}

uint32_t series_look_up(void *numbers, uint32_t old)
{
    return ((const uint32_t *)numbers)[old];
}

void series_sort(u64_vector series[SERIES_COUNT])
{
    for (size_t id = 0; id < SERIES_COUNT; id++) {
        size_t width = series_types[id].field_count;
        sort_by_leading_key(series[id].items, series[id].count / width, width * sizeof(uint64_t));
    }
}
