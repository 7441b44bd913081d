#include "base/text.h"
#include "query/event_groups.h"
#include "report/columns.h"
#include "report/event_reports.h"

#define EVENTS_ON_A_SCREEN 3

enum event_field {
    EVENT_COUNT,
    EVENT_SAMPLES,
    FIELDS_PER_EVENT,
};

struct rows {
    struct event_groups groups;
    struct arena titles;
    enum show_as show_as;
    u64_vector totals; /* by event, of what the filters leave */
};

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    event_groups_deinit(&rows->groups);
    arena_deinit(&rows->titles);
    vector_deinit(&rows->totals);
}

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct rows *rows = table->data;
    uint32_t group = rows->groups.order.items[row];
    if (field < FIRST_OWN_FIELD)
        return subject_cell(table, rows->groups.finder.subjects.items[group], field);
    int index = (field - FIRST_OWN_FIELD) / FIELDS_PER_EVENT;
    const struct event_count_row *sums = &rows->groups.events.items[index].sums;
    const struct event_tally *tally = &event_tallies(&rows->groups, group)[index];
    if (sums->wanted_time && !sums->running_time)
        return UNKNOWN_VALUE;
    if ((field - FIRST_OWN_FIELD) % FIELDS_PER_EVENT == EVENT_SAMPLES ||
        rows->show_as == SHOW_SAMPLES)
        return count_value(tally->samples);
    return rows->show_as == SHOW_PERCENT ? percent_value(tally->count, rows->totals.items[index])
                                         : count_value(tally->count);
}

static void add_event_columns(struct table *table, struct rows *rows, enum event_field field,
                              const char *prefix, unsigned flags)
{
    vector_for (event, &rows->groups.events) {
        int index = (int)(event - rows->groups.events.items);
        if (!(event->sums.flags & EVENT_IS_UNSAMPLED))
            table_add_column(table, arena_format(&rows->titles, "%s%s", prefix, event->name),
                             FIRST_OWN_FIELD + index * FIELDS_PER_EVENT + (int)field, flags);
    }
}

bool has_events(const struct profile *profile)
{
    return profile->series[SERIES_EVENT_COUNTS].count ||
           profile->series[SERIES_EVENT_SAMPLES].count;
}

void narrow_to_source_object(struct report_request *request, struct view_options *options)
{
    struct wanted_function wanted = request->source_object;
    request->source_object = (struct wanted_function){};
    vector_push(&options->filters, {&group_keys[KEY_FUNCTION], wanted.name, false});
    if (wanted.module)
        vector_push(&options->filters, {&group_keys[KEY_MODULE], wanted.module, false});
    if (!request->keys.count)
        request->keys = (struct key_list){{&group_keys[KEY_SOURCE_LINE]}, 1};
}

struct error *build_hw_events(struct table *table, const struct report_request *request)
{
    for (size_t i = 0; i < request->keys.count; i++)
        if (request->keys.items[i]->is_of_access)
            return build_memory_access(table, request);
    if (!has_events(table->view->profile)) {
        vector_push(
            &table->warnings,
            string_copy("This result has no events, so this is its CPU time. To collect some: "
                        "dwell collect-with runsa --knob event-config=LIST -- PROGRAM"));
        return build_hotspots(table, request);
    }
    struct key_list keys = keys_or_function(&request->keys);
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = rows_deinit;
    event_groups_init(&rows->groups, table->view, &keys);
    rows->show_as = request->arrangement.show_as;
    uint64_t *totals = vector_extend(&rows->totals, rows->groups.events.count);
    for (size_t i = 0; i < rows->groups.tallies.count; i++)
        totals[i % rows->totals.count] += rows->groups.tallies.items[i].count;
    table->row_count = rows->groups.order.count;
    table->is_long = true;
    table->cell = cell;

    bool is_narrow = table->is_for_reading && !request->arrangement.columns.count &&
                     !request->arrangement.sorts.count;
    add_key_columns(table, &keys);
    add_event_columns(table, rows, EVENT_COUNT, is_narrow ? "" : "Hardware Event Count:", 0);
    add_detail_columns(table, &keys);
    add_event_columns(table, rows, EVENT_SAMPLES, "Hardware Event Sample Count:", COLUMN_DETAIL);
    bool has_unsampled = false;
    vector_for (event, &rows->groups.events)
        has_unsampled |= event->sums.flags & EVENT_IS_UNSAMPLED;
    if (is_narrow && request->is_brief && rows->groups.events.count > EVENTS_ON_A_SCREEN)
        vector_push(&table->notes, string_copy("For events that do not fit: --column NAME"));
    if (has_unsampled)
        vector_push(&table->notes,
                    string_copy("Events that were only counted are in the summary."));
    return nullptr;
}
