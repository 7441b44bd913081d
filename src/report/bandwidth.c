#include "query/traffic.h"
#include "report/event_reports.h"

#define DEFAULT_BIN_COUNT 30

enum {
    FIELD_HOST,
    FIELD_SOCKET,
    FIELD_START,
    FIELD_END,
    FIELD_READ,
    FIELD_WRITE,
    FIELD_TOTAL,
};

struct rows {
    struct traffic_sums sums;
    uint64_t start, width;
};

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct rows *rows = table->data;
    const struct traffic_row *sum = &rows->sums.items[row];
    switch (field) {
    case FIELD_HOST:
        return text_value(profile_text(table->view->profile, (text_id)sum->host));
    case FIELD_SOCKET:
        return count_value(sum->socket);
    case FIELD_START:
    case FIELD_END:
        return time_value(rows->start + rows->width * (sum->time + (field == FIELD_END)));
    default:
        return traffic_rate((field == FIELD_WRITE ? 0 : sum->read_bytes) +
                                (field == FIELD_READ ? 0 : sum->written_bytes),
                            sum->duration);
    }
}

bool has_traffic(const struct profile *profile)
{
    return profile->series[SERIES_TRAFFIC].count;
}

struct error *build_bandwidth(struct table *table, const struct report_request *request)
{
    const struct profile *profile = table->view->profile;
    const struct view_options *options = table->view->options;
    if (!has_traffic(profile))
        return error_new("%s has no readings of the memory controllers.\n"
                         "They need root or kernel.perf_event_paranoid=0, and: dwell collect "
                         "memory-access -- PROGRAM",
                         profile->result);
    uint64_t end = view_end_time(table->view);
    uint32_t count = request->bin_count ?: DEFAULT_BIN_COUNT;
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = vector_deinit;
    rows->start = options->begin_time;
    rows->width = MAX(subtract_or_zero(end, rows->start) / count, 1);
    rows->sums = sum_traffic(profile, rows->start, rows->width, count);
    table->row_count = rows->sums.count;
    table->cell = cell;

    bool has_hosts = false;
    vector_for (sum, &rows->sums)
        has_hosts |= sum->host != rows->sums.items[0].host;
    table_add_column(table, "Bin Start Time", FIELD_START, COLUMN_KEY);
    table_add_column(table, "Bin End Time", FIELD_END, 0);
    table_add_column(table, "Host", FIELD_HOST, has_hosts ? COLUMN_KEY : COLUMN_DETAIL);
    table_add_column(table, "Socket", FIELD_SOCKET, COLUMN_KEY);
    table_add_column(table, "Read GB/s", FIELD_READ, 0);
    table_add_column(table, "Write GB/s", FIELD_WRITE, 0);
    table_add_column(table, "Total GB/s", FIELD_TOTAL, 0);
    vector_push(&table->notes, string_copy("This is the traffic of all that ran on the machine."));
    return nullptr;
}
