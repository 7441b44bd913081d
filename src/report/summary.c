#include "report/summary.h"

#include <inttypes.h>

#include "base/clock.h"
#include "profile/events.h"
#include "report/columns.h"
#include "report/event_reports.h"
#include "report/format.h"
#include "report/job_reports.h"
#include "report/threading_reports.h"
#include "result/folder.h"

#define TOP_HOTSPOTS 5

/* With no samples there is no share to show, and for a script none of them falls short. */
static void add_share(struct summary *summary, const char *title, const char *key, double share,
                      const struct profile_run *run)
{
    struct value value = {.kind = VALUE_PERCENT, .percent = 100 * share};
    summary_add(summary, 1, title, nullptr, run->sample_count ? value : UNKNOWN_VALUE);
    summary_add(summary, 1, nullptr, key, value);
}

static void add_size(struct summary *summary, const char *title, const char *key, uint64_t bytes)
{
    AUTO_BUFFER struct buffer text = {};
    format_size(&text, bytes);
    summary_add(summary, 1, title, nullptr,
                text_value(arena_string(&summary->strings, buffer_as_string(&text))));
    summary_add(summary, 1, nullptr, key, count_value(bytes));
}

static struct value date_value(struct summary *summary, uint64_t date)
{
    time_t seconds = (time_t)(date / SECOND);
    struct tm parts;
    char text[64];
    strftime(text, sizeof text, "%F %T UTC", gmtime_r(&seconds, &parts));
    return text_value(arena_string(&summary->strings, text));
}

static struct value hotspot_cell(const struct table *table, size_t row, int field)
{
    const struct group *group = &((const struct groups *)table->data)->items[row];
    if (field >= FIELD_TIME)
        return time_cell(table, group->time, field);
    if (!group->subject.view)
        return field == KEY_FUNCTION ? text_value("[Others]") : BLANK_VALUE;
    return subject_cell(table, group->subject, field);
}

static void add_times_and_hotspots(struct summary *summary, const struct view *view)
{
    struct key_list keys = keys_or_function(nullptr);
    struct groups *groups = allocate(1, sizeof *groups);
    *groups = group_samples(view, &keys);
    uint64_t by_activity[ACTIVITY_COUNT] = {}, others = 0;
    for (size_t i = 0; i < groups->count; i++) {
        for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
            by_activity[activity] += groups->items[i].by_activity[activity];
        others += i < TOP_HOTSPOTS ? 0 : groups->items[i].time;
    }
    groups->count = MIN(groups->count, TOP_HOTSPOTS);
    if (others)
        vector_push(groups, {.time = others});

    struct table *table = &summary->hotspots;
    *table = (struct table){.view = view,
                            .is_for_reading = true,
                            .row_count = groups->count,
                            .cell = hotspot_cell,
                            .data = groups,
                            .deinit_data = vector_deinit};
    add_key_columns(table, &keys);
    table_add_column(table, "Module", KEY_MODULE, 0);
    table_add_column(table, "CPU Time", FIELD_TIME, COLUMN_CPU_TIME);
    table_add_column(table, "% of CPU Time(%)", FIELD_SHARE, COLUMN_BAR);
    error_destroy(table_arrange(table, &(struct arrangement){}));

    summary_add(summary, 0, "Elapsed Time", "elapsed_seconds",
                time_value(view->profile->run.progress.time));
    static const char *const activities[ACTIVITY_COUNT][2] = {
        {"Effective Time", "effective_seconds"},
        {"Spin Time", "spin_seconds"},
        {"Overhead Time", "overhead_seconds"}};
    bool has_time = !view->profile->measure;
    summary_add(summary, 1, "CPU Time", "cpu_seconds",
                has_time ? time_value(view->total_time) : UNKNOWN_VALUE);
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        summary_add(summary, 2, has_time ? activities[i][0] : nullptr, activities[i][1],
                    has_time ? time_value(by_activity[i]) : UNKNOWN_VALUE);
    summary_add(summary, 1, "Total Thread Count", "threads",
                count_value(view->profile->run.thread_count));
    summary_add(summary, 1, "Paused Time", "paused_seconds",
                time_value(view->profile->run.progress.paused_time));
    vector_for (mark, &view->profile->marks)
        summary_add(summary, 1, "Mark", nullptr, time_value(*mark));
    vector_last(&summary->metrics).precedes_hotspots = true;
}

static void add_platform(struct summary *summary, const struct profile *profile)
{
    const struct run_facts *facts = &profile->facts;
    summary_add(summary, 0, "Collection and Platform Info", nullptr, BLANK_VALUE);
    summary_add(summary, 1, nullptr, "analysis", text_value(facts->analysis));
    summary_add(summary, 1, "Application Command Line", "command", text_value(facts->command));
    summary_add(summary, 1, "Operating System", "system", text_value(facts->system));
    summary_add(summary, 1, "Computer Name", "host", text_value(facts->host));
    add_size(summary, "Result Size", "result_bytes", result_size(profile->result));
    summary_add(summary, 1, "Collection start time", "start_time",
                facts->start_date ? date_value(summary, facts->start_date) : UNKNOWN_VALUE);
    if (profile->status == RUN_COMPLETE && facts->start_date)
        summary_add(summary, 1, "Collection stop time", "stop_time",
                    date_value(summary, facts->start_date + profile->run.progress.time));
    summary_add(summary, 1, "Collector Type", nullptr,
                text_value(profile->measure
                               ? facts->sampler
                               : arena_format(&summary->strings, "%s, every %g ms", facts->sampler,
                                              (double)facts->interval / (double)MILLISECOND)));
    summary_add(summary, 1, nullptr, "sampler", text_value(facts->sampler));
    summary_add(summary, 1, nullptr, "sampling_interval_seconds",
                profile->measure ? UNKNOWN_VALUE : time_value(facts->interval));
    summary_add(summary, 1, "CPU", nullptr, BLANK_VALUE);
    summary_add(summary, 2, "Name", "cpu_name", text_or_unknown(facts->cpu_name));
    summary_add(summary, 2, "Logical CPU Count", "cpu_count", count_or_unknown(facts->cpu_count));
}

static void add_program_end(struct summary *summary, const struct profile_run *run)
{
    const struct end_record *end = &run->end;
    bool exited = run->has_end && end->how == PROGRAM_EXITED;
    bool was_killed = run->has_end && end->how == PROGRAM_KILLED;
    const char *story =
        end->how == PROGRAM_ENDED ? "ended" : "still running when the collection ended";
    if (exited)
        story = arena_format(&summary->strings, "exited with status %" PRIu64, end->code);
    if (was_killed)
        story = arena_format(&summary->strings, "killed by signal %" PRIu64 " (SIG%s)", end->code,
                             sigabbrev_np((int)end->code) ?: "RT");
    if (run->has_end)
        summary_add(summary, 1, "Program", "program_end", text_value(story));
    summary_add(summary, 1, nullptr, "exit_status",
                exited ? count_value(end->code) : UNKNOWN_VALUE);
    summary_add(summary, 1, nullptr, "signal", was_killed ? count_value(end->code) : UNKNOWN_VALUE);
}

static void add_quality(struct summary *summary, const struct profile *profile)
{
    static const char *const cut_keys[STACK_END_COUNT] = {
        [STACK_CUT_AT_SIZE] = "stacks_cut_at_copy_size",
        [STACK_CUT_AT_GAP] = "stacks_cut_at_absent_page",
        [STACK_NO_RULE] = "stacks_without_unwind_rule",
        [STACK_BAD_FRAME] = "stacks_with_bad_frame",
        [STACK_SWITCHED] = "stacks_cut_at_other_stack",
        [STACK_DAMAGED] = "stacks_damaged",
    };
    const struct profile_run *run = &profile->run;
    summary_add(summary, 0, "Result Quality", nullptr, BLANK_VALUE);
    summary_add(summary, 1, "Status", "status", text_value(run_status_name(profile->status)));
    add_program_end(summary, run);
    summary_add(summary, 1, "Samples", "samples", count_value(profile_sample_records(profile)));
    summary_add(summary, 1, "Lost Samples", "lost_samples",
                count_value(run->progress.lost_samples));
    add_share(summary, "Whole Stacks", "whole_stack_share", summary->verdict.whole_stack_share,
              run);
    for (size_t end = STACK_WHOLE + 1; end < STACK_END_COUNT; end++)
        summary_add(summary, 1, nullptr, cut_keys[end], count_value(run->samples_by_end[end]));
    add_share(summary, "Samples with Names", "named_share", summary->verdict.named_share, run);
    summary_add(summary, 1, nullptr, "copied_stack_bytes",
                count_value(run->progress.copied_stack_bytes));
    summary_add(summary, 1, nullptr, "damaged_bytes", count_value(run->damaged_bytes));
    summary_add(summary, 1, "Collector CPU Time", "collector_cpu_seconds",
                time_value(run->progress.collector_cpu_time));
    add_size(summary, "Collector Memory", "collector_peak_bytes",
             run->progress.collector_peak_memory);
}

void summary_init(struct summary *summary, const struct view *view)
{
    *summary = (struct summary){};
    verdict_init(&summary->verdict, view->profile);
    add_times_and_hotspots(summary, view);
    add_threading_metrics(summary, view);
    add_job_metrics(summary, view);
    add_event_metrics(summary, view);
    add_platform(summary, view->profile);
    add_quality(summary, view->profile);
}

void summary_deinit(struct summary *summary)
{
    vector_deinit(&summary->metrics);
    table_deinit(&summary->hotspots);
    findings_deinit(&summary->findings);
    verdict_deinit(&summary->verdict);
    arena_deinit(&summary->strings);
}
