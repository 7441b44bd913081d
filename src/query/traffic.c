#include "query/traffic.h"

#include "base/intern.h"
#include "base/sort.h"

struct traffic_sums sum_traffic(const struct profile *profile, uint64_t start, uint64_t width,
                                uint32_t bin_count)
{
    struct traffic_sums sums = {};
    CLEANUP(intern_table_deinit) struct intern_table known = {};
    series_for (const struct traffic_row, row, &profile->series[SERIES_TRAFFIC]) {
        uint64_t from = MAX(subtract_or_zero(row->time, row->duration), start);
        for (uint64_t bin = (from - start) / width; bin < bin_count && from < row->time; bin++) {
            uint64_t to = MIN(row->time, start + (bin + 1) * width);
            uint64_t key[] = {bin, row->host, row->socket};
            uint32_t index = intern(&known, key, sizeof key);
            if (index >= sums.count)
                vector_push(&sums, {.time = bin, .host = row->host, .socket = row->socket});
            double share = share_of(to - from, row->duration);
            sums.items[index].duration += to - from;
            sums.items[index].read_bytes += (uint64_t)MIN((double)row->read_bytes * share, 0x1p62);
            sums.items[index].written_bytes +=
                (uint64_t)MIN((double)row->written_bytes * share, 0x1p62);
            from = to;
        }
    }
    vector_sort_by_leading_key(&sums);
    return sums;
}

struct value traffic_rate(uint64_t bytes, uint64_t duration)
{
    return (struct value){VALUE_RATIO, .percent = share_of(bytes, duration)};
}
