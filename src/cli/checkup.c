#include "cli/checkup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/wait.h>

#include "agent/wire.h"
#include "base/clock.h"
#include "base/text.h"
#include "collect/agent_launch.h"
#include "collect/perf_events.h"
#include "collect/perf_source.h"
#include "pmu/processors.h"
#include "profile/open.h"
#include "project/scratch.h"
#include "result/folder.h"
#include "result/threading_rows.h"

#define BUSY_SCRIPT "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"
#define FULL_STACK_COPY (63 * KIB)

static void write_finding(struct output *output, const char *subject, struct error *trouble,
                          const char *detail)
{
    output_style(output, trouble ? STYLE_WARNING : STYLE_STRONG);
    buffer_format(&output->pending, "%-4s %s", trouble ? "no" : "yes", subject);
    output_style(output, STYLE_PLAIN);
    output_end_line(output);
    CLEANUP(string_vector_deinit) string_vector lines =
        text_split(trouble ? trouble->message : detail, "\n");
    vector_for (line, &lines)
        output_paragraph(output, "       ", *line);
    error_destroy(trouble);
}

/* Runs this same program, as a user would. */
static struct error *collect_from_shell(const char *result, const char *analysis, const char *mode,
                                        const char *script)
{
    AUTO_FREE char *log = string_format("%s.log", result),
                   *knob = string_format("sampling-mode=%s", mode);
    const char *arguments[] = {"dwell", "collect", analysis, "--no-auto-finalize",
                               "-q",    "-k",      knob,     "-r",
                               result,  "/bin/sh", "-c",     script,
                               nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT, 0600);
    char *environment[] = {nullptr};
    pid_t child;
    int status = -1;
    if (posix_spawn(&child, "/proc/self/exe", &actions, nullptr, (char *const *)arguments,
                    environment) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    AUTO_FREE char *said = file_read_text("%s", log);
    return status ? error_new("%s", said && *said ? said : "a trial collection failed.") : nullptr;
}

static struct error *profile_shell(const char *analysis, const char *mode, const char *script,
                                   struct profile *profile)
{
    CLEANUP(scratch_deinit) struct scratch scratch = {};
    TRY(scratch_init_temporary(&scratch, "dwell-doctor"));
    AUTO_FREE char *result = result_path(scratch.path, mode);
    TRY(collect_from_shell(result, analysis, mode, script));
    CLEANUP(search_plan_deinit) struct search_plan plan = {};
    struct error *unsaved;
    TRY(profile_open(profile, result, &(struct finalize_options){.plan = &plan}, &unsaved));
    return unsaved;
}

static struct error *try_waits(void)
{
    CLEANUP(string_vector_deinit) string_vector environment = {};
    AUTO_CLOSE int held = -1;
    TRY(agent_environment("", DUTY_WAITS, &environment, &held));
    CLEANUP(profile_deinit) struct profile profile = {};
    TRY(profile_shell("threading", "auto", "/bin/sleep 0.02; :", &profile));
    series_for (const struct wait_row, row, &profile.series[SERIES_WAITS])
        if (row->kind == WAIT_SLEEP && row->node != NONE)
            return nullptr;
    return error_new("it starts, but did not see a program sleep.\n"
                     "Please report this: dwell feedback");
}

static struct error *try_sampler(const char *mode, char **detail)
{
    CLEANUP(profile_deinit) struct profile profile = {};
    TRY(profile_shell("hotspots", mode, BUSY_SCRIPT, &profile));
    if (!profile.run.sample_count)
        return error_new(
            "it starts, but gave no samples of a busy shell.\nPlease report this: dwell feedback");
    *detail = string_format(
        "%" PRIu64 " samples of a busy shell, one every %g ms; %" PRIu64 " with whole stacks.",
        profile.run.sample_count, (double)profile.facts.interval / (double)MILLISECOND,
        profile.run.samples_by_end[STACK_WHOLE]);
    return nullptr;
}

/* Takes `trouble`: what is known to be wrong already, or null. */
static bool check_sampler(struct output *output, const char *subject, const char *mode,
                          struct error *trouble)
{
    AUTO_FREE char *detail = nullptr;
    trouble = trouble ?: try_sampler(mode, &detail);
    bool works = !trouble;
    write_finding(output, subject, trouble, detail);
    return works;
}

/* The events are opened and closed again, and take no samples. */
static struct error *try_perf_events(struct collect_request request, struct source *facts)
{
    request.interval = MILLISECOND;
    struct source *source = nullptr;
    TRY(perf_source_create(&request, &source));
    *facts = (struct source){.kernel_sampled = source->kernel_sampled,
                             .stack_copy_size = source->stack_copy_size};
    source_destroy(source);
    return nullptr;
}

static void check_perf_details(struct output *output, const struct source *facts)
{
    write_finding(
        output, "Stack copies of the full 64 KB",
        facts->stack_copy_size >= FULL_STACK_COPY
            ? nullptr
            : error_new("locked memory allows only %zu KB.\nRaise the limit: ulimit -l 8192",
                        facts->stack_copy_size / KIB),
        "");
    write_finding(
        output, "The kernel's functions in stacks",
        facts->kernel_sampled
            ? nullptr
            : error_new(
                  "ordinary users may not sample the kernel; its time is counted under [kernel].\n"
                  "An administrator can allow it: sudo sysctl kernel.perf_event_paranoid=1"),
        "");
    write_finding(
        output, "The whole machine (--analyze-system)",
        try_perf_events((struct collect_request){.is_system_wide = true}, &(struct source){}), "");
}

static void keep_quiet([[maybe_unused]] const char *message)
{
}

static void check_top_down(struct output *output)
{
    CLEANUP(string_vector_deinit) string_vector cores = pmu_list_cores();
    const struct processor *processor = cores.count ? processor_here(vector_last(&cores)) : nullptr;
    bool has_top_down = false;
    const struct vendor_event *event;
    for (size_t i = 0; (event = processor_event(processor, i)); i++)
        has_top_down |= event->uses & FOR_TOP_DOWN;
    write_finding(output, "Top-down shares in uarch-exploration",
                  has_top_down
                      ? nullptr
                      : error_new("Dwell knows no top-down events for this processor, so it "
                                  "shows IPC, and stall and miss rates."),
                  processor && has_top_down ? processor->name : "");
}

static void check_counters(struct output *output)
{
    struct collect_request request = {
        .interval = MILLISECOND, .events.choice = EVENTS_MEMORY, .notify = keep_quiet};
    CLEANUP(perf_events_deinit) struct perf_events events;
    struct error *trouble = perf_events_init(&events, &request);
    bool has_counters = !trouble, has_accesses = false;
    write_finding(
        output, "Hardware counters, for sampling-mode=hw, uarch-exploration and memory-access",
        error_advise(trouble,
                     "Hotspots, and software events such as page-faults, work without them."),
        "");
    if (!has_counters)
        return;
    check_top_down(output);
    vector_for (event, &events.counters.plan)
        has_accesses |= event->has_access_details;
    write_finding(output, "Latency, data objects and cache lines in memory-access",
                  has_accesses ? nullptr : error_new(NO_ACCESS_SAMPLES), "");
    CLEANUP(bandwidth_deinit) struct bandwidth bandwidth;
    write_finding(output, "Memory bandwidth", bandwidth_init(&bandwidth), "");
}

bool run_checkup(struct output *output)
{
    struct source facts = {};
    bool has_timer =
        check_sampler(output, "The kernel's timer, the usual sampler; attaching needs it", "auto",
                      try_perf_events((struct collect_request){}, &facts));
    if (has_timer) {
        check_perf_details(output, &facts);
        check_counters(output);
    }
    bool has_agent =
        check_sampler(output, "The in-process sampler (--knob sampling-mode=sw)", "sw", nullptr);
    write_finding(output, "Waits with their stacks, for the threading analysis", try_waits(), "");
    return has_agent || has_timer;
}
