#include "report/reports.h"

#include "base/text.h"
#include "profile/events.h"
#include "query/regions.h"
#include "query/waits.h"
#include "report/event_reports.h"
#include "report/format.h"
#include "report/job_reports.h"
#include "report/render.h"
#include "report/threading_reports.h"

#define ROWS_ON_A_SCREEN 30

static bool has_ranks(const struct profile *profile)
{
    return profile->run.job.rank_count;
}

const struct report_type report_types[] = {
    {"summary", "Times, the top hotspots, and a verdict on the result itself",
     .write = write_summary},
    {"hotspots", "Time by function, or by any other grouping", build_hotspots, .can_group = true,
     .can_compare = true},
    {"top-down", "The call tree", .build = build_top_down},
    {"callstacks", "Each function's time, by the stack that led to it", .build = build_callstacks},
    {"gprof-cc", "Each function with its callers and callees", .build = build_gprof_cc},
    {"timeline", "CPU time over the run", build_timeline, .can_group = true},
    {"waits", "Who waited, on what, and who held it", build_waits, .can_group = true,
     .takes_wait_keys = true, .applies = has_waits},
    {"threads", "Each thread's life: running, spinning, preempted and blocked", build_threads,
     .applies = has_waits},
    {"concurrency", "How many threads were busy, and what ran while CPUs were idle",
     build_concurrency, .can_group = true},
    {"critical-path", "The functions and locks that decided the elapsed time", build_critical_path,
     .can_group = true, .takes_wait_keys = true, .applies = has_waits},
    {"openmp", "Parallel regions, their imbalance, and what mending it would gain", build_openmp,
     .applies = has_regions},
    {"tasks", "The tasks and events that the program marked", build_tasks,
     .applies = has_marked_tasks},
    {"frames",
     "The slow, good and fast frames that the program marked, and the hotspots of the slow",
     build_frames, .can_group = true, .applies = has_marked_frames},
    {"counters", "The values of the counters that the program set", build_counters,
     .applies = has_marked_counters},
    {"ranks", "Each MPI rank's time, in MPI and outside it", build_ranks, .applies = has_ranks},
    {"imbalance", "Each function's least, mean and most time over the ranks", build_imbalance,
     .can_group = true, .applies = has_ranks},
    {"mpi", "Time inside MPI, by call site", build_mpi, .applies = has_ranks},
    EVENT_REPORT_TYPES,
    {"modules", "What is known of each binary, and where it was looked for",
     .build = build_modules},
};
const size_t report_type_count = COUNT_OF(report_types);

static struct error *build_table(struct table *table, const struct report_type *type,
                                 const struct report_request *request)
{
    if (request->view_count > 1)
        return check_same_measure(request->views[0].profile, request->views[1].profile)
                   ?: build_difference(table, request);
    if (!request->source_object.name)
        return type->build(table, request);
    bool is_by_address = request->keys.count && key_id_of(request->keys.items[0]) == KEY_ADDRESS;
    return is_by_address ? build_assembly(table, request) : build_source(table, request);
}

static void write_warnings(struct output *output, const struct table *table,
                           const struct report_request *request)
{
    vector_for (warning, &table->warnings) {
        if (output->format == FORMAT_TEXT) {
            CLEANUP(string_vector_deinit) string_vector lines = text_split(*warning, "\n");
            output_style(output, STYLE_WARNING);
            vector_for (line, &lines)
                output_paragraph(output, "", *line);
            output_style(output, STYLE_PLAIN);
        } else if (request->warn) {
            request->warn(*warning);
        }
    }
}

static struct error *check_key(const struct report_type *type, const struct group_key *key)
{
    if (key->is_of_access)
        return error_new("%s is only for grouping accesses to memory.\n"
                         "Use: dwell report memory-access --group-by %s",
                         key->name, key->name);
    if (!key->is_of_wait || type->takes_wait_keys)
        return nullptr;
    return error_new("the %s report has no %s.\nThat is a key of: dwell report waits", type->name,
                     key->name);
}

struct error *report_write(struct output *output, const struct report_type *type,
                           const struct report_request *request)
{
    if (request->keys.count && !type->can_group)
        return error_new(
            "the %s report cannot be grouped.\n"
            "Use: dwell report hotspots --group-by %s, or narrow this one with --filter.",
            type->name, request->keys.items[0]->name);
    for (size_t i = 0; i < request->keys.count; i++)
        if (!request->keys.items[i]->is_of_access || !type->takes_access_keys)
            TRY(check_key(type, request->keys.items[i]));
    vector_for (filter, &request->views->options->filters)
        TRY(check_key(type, filter->key));
    if (type->write)
        return type->write(output, request);

    CLEANUP(table_deinit) struct table table = {.view = request->views,
                                                .is_for_reading = output->format == FORMAT_TEXT};
    TRY(build_table(&table, type, request));
    struct arrangement arrangement = request->arrangement;
    if (arrangement.columns.count && equal(arrangement.columns.items[0], "?")) {
        vector_for (column, &table.columns)
            output_paragraph(output, "", column->title);
        return nullptr;
    }
    if (request->is_brief && table.is_long)
        arrangement.limit = ROWS_ON_A_SCREEN;
    TRY(table_arrange(&table, &arrangement));
    if (type->build == build_gprof_cc && request->is_for_vtunes_parsers && table.is_for_reading)
        write_gprof_layout(output, &table);
    else
        render_table(output, &table);
    write_warnings(output, &table, request);
    return nullptr;
}

struct error *report_write_page(struct output *output, const struct report_type *type,
                                const struct report_request *request)
{
    AUTO_FREE char *text = nullptr;
    size_t size;
    struct output plain = {open_memstream(&text, &size), .width = output->width};
    if (!plain.file)
        return error_from_errno("cannot make the page");
    struct error *error = report_write(&plain, type, request);
    output_finish(&plain);
    fclose(plain.file);
    TRY(error);
    buffer_format(&output->pending,
                  "<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<title>Dwell: %s</title>\n<pre>\n",
                  type->name);
    format_for_markup(&output->pending, text);
    buffer_text(&output->pending, "</pre>\n");
    return nullptr;
}
