#include "base/text.h"
#include "report/format.h"
#include "report/render.h"
#include "report/reports.h"
#include "report/summary.h"

#define INDENT 4
#define HOTSPOTS_TITLE "Top Hotspots"

static void write_heading(struct output *output, const char *text)
{
    output_style(output, STYLE_STRONG);
    buffer_text(&output->pending, text);
    output_style(output, STYLE_PLAIN);
    output_end_line(output);
}

static void write_text_metric(struct output *output, const struct metric *metric)
{
    AUTO_BUFFER struct buffer line = {};
    buffer_format(&line, "%s%s", metric->title, metric->value.kind == VALUE_BLANK ? "" : ": ");
    format_for_reading(&line, metric->value);
    AUTO_FREE char *indent = string_format("%*s", (int)(metric->level * INDENT), "");
    if (metric->level)
        output_paragraph(output, indent, buffer_as_string(&line));
    else
        write_heading(output, buffer_as_string(&line));
}

/* The command goes on a line of its own, unbroken, where it can be copied. */
static void write_remedy(struct output *output, const char *remedy)
{
    AUTO_FREE char *advice = string_copy(remedy);
    char *command = strstr(advice, ": ");
    if (command && output->width && strlen(" |   ") + text_width(remedy) > output->width) {
        command[1] = '\0';
        output_paragraph(output, " |   ", advice);
        buffer_format(&output->pending, " |     %s", command + 2);
        output_end_line(output);
    } else {
        output_paragraph(output, " |   ", advice);
    }
}

static void write_findings(struct output *output, const struct findings *findings)
{
    if (!findings->list.count)
        return;
    output_end_line(output);
    write_heading(output, "Findings");
    vector_for (finding, &findings->list) {
        output_paragraph(output, "    ", finding->text);
        AUTO_FREE char *details = finding->details ? string_copy(finding->details) : nullptr;
        for (char *rest = details, *line; (line = strsep(&rest, "\n"));)
            output_paragraph(output, *line == ' ' ? "            " : "        ",
                             line + strspn(line, " "));
    }
}

static void write_text(struct output *output, const struct summary *summary)
{
    vector_for (metric, &summary->metrics) {
        if (!metric->title)
            continue;
        if (!metric->level && metric != summary->metrics.items)
            output_end_line(output);
        write_text_metric(output, metric);
        if (metric->precedes_hotspots)
            write_findings(output, &summary->findings);
        if (metric->precedes_hotspots && summary->hotspots.row_count) {
            output_end_line(output);
            write_heading(output, HOTSPOTS_TITLE);
            render_text_table(output, &summary->hotspots);
        }
    }
    vector_for (shortfall, &summary->verdict.shortfalls) {
        output_style(output, STYLE_WARNING);
        output_paragraph(output, " | ", shortfall->what);
        output_style(output, STYLE_PLAIN);
        output_paragraph(output, " |   ", shortfall->cause);
        if (shortfall->remedy)
            write_remedy(output, shortfall->remedy);
    }
}

static void write_csv_row(struct output *output, struct value level, const char *name,
                          struct value value)
{
    struct value cells[] = {level, text_value(name), value};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        buffer_text(&output->pending, i ? output->delimiter : "");
        output_csv_cell(output, cells[i]);
    }
    output_end_line(output);
}

static void write_csv(struct output *output, const struct summary *summary)
{
    write_csv_row(output, text_value("Hierarchy Level"), "Metric Name", text_value("Metric Value"));
    vector_for (metric, &summary->metrics) {
        if (metric->title)
            write_csv_row(output, count_value(metric->level), metric->title, metric->value);
        if (metric->precedes_hotspots) {
            AUTO_FREE char *level = string_format("1%s", output->delimiter);
            write_csv_row(output, count_value(0), HOTSPOTS_TITLE, BLANK_VALUE);
            render_csv_rows(output, &summary->hotspots, level);
        }
    }
    vector_for (finding, &summary->findings.list) {
        write_csv_row(output, count_value(0), "Finding", text_value(finding->text));
        write_csv_row(output, count_value(1), "Time at Stake", time_value(finding->time));
        CLEANUP(string_vector_deinit) string_vector details =
            text_split(finding->details ?: "", "\n");
        vector_for (line, &details)
            write_csv_row(output, count_value(1), "Detail", text_value(*line));
    }
    vector_for (shortfall, &summary->verdict.shortfalls) {
        write_csv_row(output, count_value(1), "Shortfall", text_value(shortfall->what));
        write_csv_row(output, count_value(2), "Cause", text_value(shortfall->cause));
        if (shortfall->remedy)
            write_csv_row(output, count_value(2), "Remedy", text_value(shortfall->remedy));
    }
}

static void write_json(struct output *output, const struct summary *summary)
{
    json_t *root = json_object(), *hotspots = json_array(), *shortfalls = json_array();
    vector_for (metric, &summary->metrics) {
        struct value value = metric->value;
        if (value.kind == VALUE_PERCENT)
            value.percent /= 100; /* a share is a fraction */
        if (metric->key)
            json_object_set_new(root, metric->key, json_from_value(value));
    }
    for (size_t row = 0; row < summary->hotspots.row_count; row++)
        json_array_append_new(hotspots, json_from_row(&summary->hotspots, row));
    vector_for (shortfall, &summary->verdict.shortfalls)
        json_array_append_new(shortfalls, json_pack("{ss ss ss?}", "what", shortfall->what, "cause",
                                                    shortfall->cause, "remedy", shortfall->remedy));
    json_t *findings = json_array();
    vector_for (finding, &summary->findings.list)
        json_array_append_new(findings, json_pack("{ss ss? so}", "text", finding->text, "details",
                                                  finding->details, "seconds",
                                                  json_from_value(time_value(finding->time))));
    json_object_set_new(root, "findings", findings);
    json_t *marks = json_array();
    vector_for (mark, &summary->hotspots.view->profile->marks)
        json_array_append_new(marks, json_from_value(time_value(*mark)));
    json_object_set_new(root, "mark_seconds", marks);
    json_object_set_new(root, "top_hotspots", hotspots);
    json_object_set_new(root, "shortfalls", shortfalls);
    render_json(output, root, JSON_INDENT(2));
    output_end_line(output);
}

struct error *write_summary(struct output *output, const struct report_request *request)
{
    if (request->views->options->counts_samples)
        return error_new(
            "the summary always shows times.\nUse: dwell report hotspots --show-as samples");
    CLEANUP(summary_deinit) struct summary summary;
    summary_init(&summary, request->views);
    summary.hotspots.is_for_reading = output->format == FORMAT_TEXT;
    if (request->hides_shortfalls)
        summary.verdict.shortfalls.count = 0;
    if (output->format == FORMAT_TEXT)
        write_text(output, &summary);
    else if (output->format == FORMAT_CSV)
        write_csv(output, &summary);
    else
        write_json(output, &summary);
    return nullptr;
}
