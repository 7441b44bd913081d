#include "report/reports.h"

#include "base/text.h"
#include "report/job_reports.h"
#include "report/render.h"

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
    {"ranks", "Each MPI rank's time, in MPI and outside it", build_ranks, .applies = has_ranks},
    {"imbalance", "Each function's least, mean and most time over the ranks", build_imbalance,
     .can_group = true, .applies = has_ranks},
    {"mpi", "Time inside MPI, by call site", build_mpi, .applies = has_ranks},
    {"modules", "What is known of each binary, and where it was looked for",
     .build = build_modules},
};
const size_t report_type_count = COUNT_OF(report_types);

static struct error *build_table(struct table *table, const struct report_type *type,
                                 const struct report_request *request)
{
    if (request->view_count > 1)
        return build_difference(table, request);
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

struct error *report_write(struct output *output, const struct report_type *type,
                           const struct report_request *request)
{
    if (request->keys.count && !type->can_group)
        return error_new(
            "the %s report cannot be grouped.\n"
            "Use: dwell report hotspots --group-by %s, or narrow this one with --filter.",
            type->name, request->keys.items[0]->name);
    if (type->write)
        return type->write(output, request);

    CLEANUP(table_deinit)
    struct table table = {.view = request->views, .is_for_reading = output->format == FORMAT_TEXT};
    TRY(build_table(&table, type, request));
    struct arrangement arrangement = request->arrangement;
    if (arrangement.columns.count && equal(arrangement.columns.items[0], "?")) {
        vector_for (column, &table.columns)
            output_paragraph(output, "", column->title);
        return NULL;
    }
    if (request->is_brief && table.is_long)
        arrangement.limit = ROWS_ON_A_SCREEN;
    TRY(table_arrange(&table, &arrangement));
    render_table(output, &table);
    write_warnings(output, &table, request);
    return NULL;
}
