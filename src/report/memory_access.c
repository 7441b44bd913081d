#include <math.h>

#include "base/text.h"
#include "profile/events.h"
#include "query/accesses.h"
#include "report/columns.h"
#include "report/event_reports.h"

#define FEWEST_SAMPLES_FOR_A_MEAN 10

enum {
    FIELD_OBJECT = FIRST_OWN_FIELD,
    FIELD_OBJECT_MODULE,
    FIELD_OBJECT_SIZE,
    FIELD_LEVEL,
    FIELD_SHARING,
    FIELD_OFFSETS,
    FIELD_THREADS,
    FIELD_SAMPLES,
    FIELD_ACCESSES,
    FIELD_LOADS,
    FIELD_STORES,
    FIELD_CONTESTED,
    FIELD_TLB_MISSES,
    FIELD_MEAN_LATENCY,
    FIELD_LATENCY,
    FIELD_LATENCY_SHARE,
    FIELD_MISSES, /* plus a level */
};

struct rows {
    struct access_groups groups;
    struct access_group all;
    struct buffer text;
};

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    vector_deinit(&rows->groups);
    vector_deinit(&rows->text);
}

static struct value sharing_of(const struct access_group *line)
{
    if (line->threads < 2)
        return UNKNOWN_VALUE;
    return text_value(line->shared_offsets & (line->written_offsets ?: UINT64_MAX) ? "true"
                                                                                   : "false");
}

static struct value text_cell(const struct table *table, const struct access_group *group,
                              int field)
{
    struct buffer *text = &((struct rows *)table->data)->text;
    text->count = 0;
    if (field == FIELD_OBJECT) {
        AUTO_FREE char *name = data_object_name(table->view, group->heaviest);
        text_make_printable(text, name);
    }
    for (uint64_t left = field == FIELD_OFFSETS ? group->offsets : 0; left; left &= left - 1)
        buffer_format(text, "%s%d", text->count ? " " : "", __builtin_ctzll(left));
    return text_value(buffer_as_string(text));
}

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct rows *rows = table->data;
    const struct access_group *group = &rows->groups.items[row];
    switch (field) {
    case FIELD_OBJECT:
    case FIELD_OFFSETS:
        return text_cell(table, group, field);
    case FIELD_OBJECT_MODULE:
        return text_value(profile_text(table->view->profile, (text_id)group->heaviest->module));
    case FIELD_OBJECT_SIZE:
        return group->largest_object ? count_value(group->largest_object) : BLANK_VALUE;
    case FIELD_LEVEL:
        return text_value(memory_level_name(group->heaviest->level));
    case KEY_DATA_ADDRESS:
        return address_or_unknown(group->heaviest->address);
    case KEY_CACHE_LINE:
        return address_or_unknown(group->heaviest->address / CACHE_LINE * CACHE_LINE);
    case FIELD_SHARING:
        return sharing_of(group);
    case FIELD_THREADS:
        return count_value(group->threads);
    case FIELD_SAMPLES:
        return count_value(group->samples);
    case FIELD_ACCESSES:
        return count_value(group->accesses);
    case FIELD_LOADS:
        return count_value(group->loads);
    case FIELD_STORES:
        return count_value(group->stores);
    case FIELD_CONTESTED:
        return count_value(group->contested);
    case FIELD_TLB_MISSES:
        return count_value(group->tlb_misses);
    case FIELD_MEAN_LATENCY:
        return group->timed
                   ? (struct value){VALUE_RATIO, group->samples < FEWEST_SAMPLES_FOR_A_MEAN,
                                    .percent = group->latency / group->timed}
                   : BLANK_VALUE;
    case FIELD_LATENCY:
        return count_value((uint64_t)fmin(group->latency, 0x1p62));
    case FIELD_LATENCY_SHARE:
        return (struct value){VALUE_PERCENT, .percent = 100 * group->latency / rows->all.latency};
    default:
        return field < FIRST_OWN_FIELD ? subject_cell(table, group->subject, field)
                                       : count_value(misses_of(group, field - FIELD_MISSES));
    }
}

/* A kind of figure that no sample had is left out, and not shown as 0. */
static void add_figure_columns(struct table *table, const struct access_group *all, bool has_misses)
{
    bool has_levels = has_misses && all->by_level[LEVEL_L1] + misses_of(all, LEVEL_L1);
    if (all->timed) {
        table_add_column(table, "Latency Share", FIELD_LATENCY_SHARE, COLUMN_BAR);
        table_add_column(table, "Mean Latency", FIELD_MEAN_LATENCY, 0);
    }
    table_add_column(table, "Accesses", FIELD_ACCESSES, all->loads ? COLUMN_DETAIL : 0);
    if (all->loads)
        table_add_column(table, "Loads", FIELD_LOADS, 0);
    if (all->stores)
        table_add_column(table, "Stores", FIELD_STORES, 0);
    if (has_levels) {
        table_add_column(table, "L1 Misses", FIELD_MISSES + LEVEL_L1, COLUMN_OPTIONAL);
        table_add_column(table, "L2 Misses", FIELD_MISSES + LEVEL_L2, COLUMN_OPTIONAL);
        table_add_column(table, "LLC Misses", FIELD_MISSES + LEVEL_L3, 0);
    }
    if (all->loads) {
        table_add_column(table, "Contested", FIELD_CONTESTED, has_misses ? COLUMN_OPTIONAL : 0);
        table_add_column(table, "TLB Misses", FIELD_TLB_MISSES, COLUMN_DETAIL);
    }
    if (all->timed)
        table_add_column(table, "Total Latency", FIELD_LATENCY, COLUMN_DETAIL);
    table_add_column(table, "Samples", FIELD_SAMPLES, COLUMN_OPTIONAL);
}

bool has_accesses(const struct profile *profile)
{
    return profile->series[SERIES_ACCESSES].count;
}

static struct error *build(struct table *table, const struct key_list *keys,
                           enum access_grouping grouping)
{
    const struct profile *profile = table->view->profile;
    if (!has_accesses(profile))
        return error_new("%s has no samples with data addresses.\n"
                         "%s",
                         profile->result,
                         equal(profile->facts.analysis, "memory-access")
                             ? "They need Intel's PEBS or AMD's IBS. For the misses by function: "
                               "dwell report hw-events"
                             : "Collect them: dwell collect memory-access -- PROGRAM");
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = rows_deinit;
    rows->groups = group_accesses(table->view, keys, grouping);
    AUTO_VECTOR struct access_groups all =
        group_accesses(table->view, &(struct key_list){}, ACCESSES_BY_KEYS);
    rows->all = all.count ? all.items[0] : rows->all;
    table->row_count = rows->groups.count;
    table->is_long = true;
    table->cell = cell;
    add_key_columns(table, keys);
    if (grouping == ACCESSES_BY_LINE) {
        table_add_column(table, "Cache Line", KEY_CACHE_LINE, COLUMN_KEY);
        table_add_column(table, "Sharing", FIELD_SHARING, COLUMN_PROSE);
        table_add_column(table, "Threads", FIELD_THREADS, 0);
    }
    if (grouping == ACCESSES_BY_LEVEL)
        table_add_column(table, "Level", FIELD_LEVEL, COLUMN_KEY);
    else if (grouping != ACCESSES_BY_KEYS)
        table_add_column(table, "Data Object", FIELD_OBJECT, COLUMN_KEY);
    add_figure_columns(table, &rows->all, grouping <= ACCESSES_BY_OBJECT);
    add_detail_columns(table, keys);
    AUTO_VECTOR struct profile_events events = profile_events(profile);
    vector_for (event, &events)
        if (event->lost)
            vector_push(&table->notes,
                        string_format("%.1f%% of %s was lost, and is in no row.",
                                      100 * share_of(event->lost, event->total), event->name));
    if (rows->all.timed)
        vector_push(&table->notes, string_copy("Latency is in cycles."));
    return nullptr;
}

struct error *build_memory_access(struct table *table, const struct report_request *request)
{
    struct key_list keys = keys_or_function(&request->keys);
    return build(table, &keys, ACCESSES_BY_KEYS);
}

struct error *build_memory_objects(struct table *table, const struct report_request *request)
{
    TRY(build(table, &request->keys, ACCESSES_BY_OBJECT));
    table_add_column(table, "Object Size", FIELD_OBJECT_SIZE, COLUMN_OPTIONAL);
    table_add_column(table, "Object Module", FIELD_OBJECT_MODULE, COLUMN_OPTIONAL);
    return nullptr;
}

struct error *build_memory_levels(struct table *table, const struct report_request *request)
{
    return build(table, &request->keys, ACCESSES_BY_LEVEL);
}

struct error *build_cache_lines(struct table *table, const struct report_request *request)
{
    TRY(build(table, &request->keys, ACCESSES_BY_LINE));
    table_add_column(table, "Offsets", FIELD_OFFSETS, COLUMN_OPTIONAL | COLUMN_PROSE);
    table_add_column(table, "Function", KEY_FUNCTION, COLUMN_OPTIONAL);
    table_add_column(table, "Source File", KEY_SOURCE_FILE, COLUMN_OPTIONAL);
    table_add_column(table, "Source Line", KEY_SOURCE_LINE, COLUMN_OPTIONAL);
    vector_push(
        &table->notes,
        string_copy(table->row_count
                        ? "In false sharing, each thread has its own bytes of the line: pad or "
                          "align them to 64. In true sharing, give each thread a copy, and "
                          "combine them at the end."
                        : "No sample shows a line that threads fight over."));
    return nullptr;
}
