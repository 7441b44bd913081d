#include "query/regions.h"
#include "report/columns.h"
#include "report/threading_reports.h"

enum {
    FIELD_REGION = FIRST_OWN_FIELD,
    FIELD_INSTANCES,
    FIELD_IMBALANCE,
    FIELD_LOCK_TIME,
    FIELD_GAIN,
    FIELD_THREADS,
};

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct region *region = &((const struct regions *)table->data)->list.items[row];
    switch (field) {
    case FIELD_REGION:
        return text_value(region->name);
    case FIELD_INSTANCES:
        return count_value(region->instances);
    case FIELD_TIME:
        return time_value(region->elapsed_time);
    case FIELD_IMBALANCE:
        return time_value(region->imbalance);
    case FIELD_LOCK_TIME:
        return time_value(region->lock_time);
    case FIELD_GAIN:
        return time_value(region->gain);
    case FIELD_THREADS:
        return count_value(region->most_threads);
    default:
        return region->frame == NONE
                   ? BLANK_VALUE
                   : key_value(&group_keys[field],
                               (struct subject){table->view,
                                                &table->view->frames.items[region->frame], NONE});
    }
}

static void deinit_data(void *regions)
{
    regions_deinit(regions);
}

struct error *build_openmp(struct table *table, const struct report_request *)
{
    const struct profile *profile = table->view->profile;
    TRY(check_has_waits(profile));
    struct regions *regions = table->data = allocate(1, sizeof *regions);
    regions_init(regions, table->view);
    if (regions->list.count)
        vector_push(&regions->list, {NONE, "[Serial - outside parallel regions]",
                                     .elapsed_time = regions->serial_time, .most_threads = 1});
    else
        vector_push(&table->warnings,
                    string_format("%s has no OpenMP regions that ended. They are seen in programs "
                                  "that are linked dynamically to libgomp, libomp or libiomp5.",
                                  profile->result));
    table->deinit_data = deinit_data;
    table->row_count = regions->list.count;
    table->is_long = true;
    table->cell = cell;
    table_add_column(table, "Region", FIELD_REGION, COLUMN_KEY);
    table_add_column(table, "Instances", FIELD_INSTANCES, 0);
    table_add_column(table, "Elapsed Time", FIELD_TIME, 0);
    table_add_column(table, "Imbalance", FIELD_IMBALANCE, 0);
    table_add_column(table, "Potential Gain", FIELD_GAIN, 0);
    table_add_column(table, "Lock Time", FIELD_LOCK_TIME, 0);
    table_add_column(table, "Threads", FIELD_THREADS, COLUMN_OPTIONAL);
    table_add_column(table, "Source File", KEY_SOURCE_FILE, COLUMN_DETAIL);
    table_add_column(table, "Source Line", KEY_SOURCE_LINE, COLUMN_DETAIL);
    return nullptr;
}
