#include "cli/collect_options.h"

#include <math.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/event_options.h"
#include "collect/running.h"
#include "unwind/table_supply.h"

#define LONGEST_TIME_SECONDS 1e9
#define DEFAULT_DATA_LIMIT_MB 500
#define LARGEST_DATA_LIMIT_MB 1e9

const struct analysis_type analysis_types[] = {
    {"hotspots", "hs", "Where the CPU time goes, and from which callers", "hotspots", SAMPLER_AUTO},
    {"advanced-hotspots", "ah", "hotspots with sampling-mode=hw", "hotspots", SAMPLER_COUNTER},
    {"threading", "tr", "Who waited, on what, and who made them wait", "threading", SAMPLER_AUTO},
    {"concurrency", "cc", "threading, by an old name", "threading", SAMPLER_AUTO},
    {"locksandwaits", "lw", "threading, by an old name", "threading", SAMPLER_AUTO},
    {"lightweight-hotspots", "lh", "hotspots with sampling-mode=hw", "hotspots", SAMPLER_COUNTER},
    EVENT_ANALYSIS_TYPES,
};
const size_t analysis_type_count = COUNT_OF(analysis_types);

static bool is_one_of(const char *name, const char *choices)
{
    int choice;
    return !failed(parse_choice("", name, choices, &choice));
}

static struct error *read_type(const char *name, struct collect_request *request)
{
    for (size_t i = 0; name && i < analysis_type_count; i++) {
        if (same_word(name, analysis_types[i].name)) {
            request->analysis = analysis_types[i].analysis;
            request->analysis_code = analysis_types[i].code;
            request->sampler = analysis_types[i].sampler;
            request->follows_waits = equal(request->analysis, "threading");
            return nullptr;
        }
    }
    static const char of_vtune[] =
        "memory-consumption|hpc-performance|io|system-overview|performance-snapshot|anomaly-"
        "detection|"
        "gpu-offload|gpu-hotspots|gpu-profiling|xpu-offload|graphics-rendering|fpga-interaction";
    struct error *error = !name ? error_new("collect needs an analysis type.")
                          : is_one_of(name, of_vtune)
                              ? error_new("this version has no %s analysis.", name)
                              : error_new("unknown analysis type '%s'.", name);
    return error_advise(error, "Use: dwell collect hotspots -- PROGRAM");
}

static struct error *read_knob(const char *setting, struct collect_request *request)
{
    const char *value;
    if ((value = setting_value(setting, "sampling-interval"))) {
        double milliseconds;
        TRY(parse_number("sampling-interval", value, "ms", 0.01, 1000, &milliseconds));
        request->interval = (uint64_t)llround(milliseconds * 1000) * MICROSECOND;
        return nullptr;
    }
    if ((value = setting_value(setting, "sampling-mode"))) {
        int mode;
        TRY(parse_choice("sampling-mode", value, "auto|sw|hw", &mode));
        request->sampler = mode;
        return nullptr;
    }
    if (is_event_knob(setting))
        return nullptr;
    /* Stacks and loops are always there, and the rest means nothing here. */
    AUTO_FREE char *name = string_copy_part(setting, strcspn(setting, "="));
    if (!is_one_of(name, "enable-user-tasks|enable-user-sync|sampling-and-waits|analyze-openmp|"
                         "accurate-cpu-time-detection|analyze-loops|"
                         "enable-characterization-insights|collection-detail"))
        return error_new("unknown knob '%s'.\nThe knobs are: sampling-interval=MS, "
                         "sampling-mode=auto|sw|hw, event-config=LIST",
                         setting);
    say("the knob %s is not needed, and is ignored.", name);
    return nullptr;
}

static struct error *read_cpu_mask(const char *text, cpu_set_t *mask)
{
    CLEANUP(string_vector_deinit) string_vector ranges = text_split(text, ",");
    vector_for (range, &ranges) {
        char *end;
        long first = strtol(*range, &end, 10),
             last = *end == '-' && end[1] ? strtol(end + 1, &end, 10) : first;
        if (*end || first < 0 || last < first || last >= CPU_SETSIZE)
            return error_new("--cpu-mask takes CPU numbers, such as 2-8,10, and not '%s'.", text);
        for (long cpu = first; cpu <= last; cpu++)
            CPU_SET(cpu, mask);
    }
    return nullptr;
}

static struct error *read_target(const struct command_line *line, struct collect_request *request)
{
    const char *name = option_value(line, OPTION_TARGET_PROCESS),
               *mask = option_value(line, OPTION_CPU_MASK);
    double id = 0;
    TRY(option_number(line, OPTION_TARGET_PID, 1, INT32_MAX, &id));
    request->arguments = line->program && *line->program ? line->program : nullptr;
    request->is_system_wide = option_is_on(line, OPTION_ANALYZE_SYSTEM);
    request->ignores_children = !option_is_on(line, OPTION_FOLLOW_CHILD);
    request->working_folder = option_value(line, OPTION_APP_WORKING_DIR);
    request->has_cpu_mask = mask && !same_word(mask, "all");
    if (request->has_cpu_mask)
        TRY(read_cpu_mask(mask, &request->cpu_mask));

    if (request->follows_waits && (request->is_system_wide || request->has_cpu_mask))
        return error_new("the threading analysis follows one program's threads, on every "
                         "CPU.\nLeave out --analyze-system and --cpu-mask.");

    int targets = (id > 0) + (name != nullptr) + (request->arguments != nullptr);
    if (targets > 1)
        return error_new("there is more than one target.\nGive a program to run, or --target-pid, "
                         "or --target-process.");
    if (!targets && !request->is_system_wide)
        return error_new("collect needs a program to run.\nUse: dwell collect %s -- PROGRAM "
                         "[ARG...], or --target-pid PID",
                         request->analysis);
    if (request->working_folder && !is_folder(request->working_folder))
        return error_new("--app-working-dir %s is not a folder.", request->working_folder);
    if (name)
        return running_find(name, &request->target_pid);
    return id > 0 ? running_check((pid_t)id, &request->target_pid) : nullptr;
}

static struct error *read_seconds(const struct command_line *line, enum option_id id,
                                  uint64_t *time)
{
    double seconds = 0;
    if (!same_word(option_value(line, id) ?: "", "unlimited"))
        TRY(option_number(line, id, 0, LONGEST_TIME_SECONDS, &seconds));
    *time = (uint64_t)(seconds * (double)SECOND);
    return nullptr;
}

struct error *read_frame_thresholds(const struct command_line *line, uint64_t *slow_time,
                                    uint64_t *fast_time)
{
    double slow = 0, fast = 0;
    TRY(option_number(line, OPTION_SLOW_FRAMES, 0.001, 1e6, &slow));
    TRY(option_number(line, OPTION_FAST_FRAMES, 0.001, 1e6, &fast));
    if (fast && slow > fast)
        return error_new("--slow-frames-threshold is above --fast-frames-threshold.\nBoth are "
                         "frames a second, such as 40 and 100.");
    *slow_time = slow ? (uint64_t)((double)SECOND / slow) : 0;
    *fast_time = fast ? (uint64_t)((double)SECOND / fast) : 0;
    return nullptr;
}

static struct error *read_extent(const struct command_line *line, struct collect_request *request)
{
    TRY(read_seconds(line, OPTION_DURATION, &request->duration));
    TRY(read_seconds(line, OPTION_RESUME_AFTER, &request->resume_after));
    request->starts_paused = request->resume_after || (option_is_on(line, OPTION_START_PAUSED) &&
                                                       !option_value(line, OPTION_RESUME_AFTER));
    TRY(read_seconds(line, OPTION_RING_BUFFER, &request->kept_time));
    double megabytes = DEFAULT_DATA_LIMIT_MB;
    TRY(option_number(line, OPTION_DATA_LIMIT, 0, LARGEST_DATA_LIMIT_MB, &megabytes));
    request->data_limit = (uint64_t)ceil(megabytes * 1e6);
    return nullptr;
}

struct error *read_collect_settings(const struct command_line *line,
                                    struct collect_request *request)
{
    static const uint64_t intervals[] = {MILLISECOND, MILLISECOND, 10 * MILLISECOND,
                                         100 * MILLISECOND};
    int length = 0, finalization = 0;
    TRY(option_choice(line, OPTION_TARGET_DURATION_TYPE, &length));
    TRY(option_choice(line, OPTION_FINALIZATION_MODE, &finalization));
    *request = (struct collect_request){.interval = intervals[length]};
    request->spares_memory = option_is_on(line, OPTION_LOW_MEMORY);
    request->unwind_tables = option_value(line, OPTION_UNWIND_TABLES);
    TRY(table_supply_check(request->unwind_tables));
    TRY(read_type(current_type_name(line->operand), request));
    for_each_value (given, line, OPTION_KNOB)
        TRY(read_knob(given->value, request));
    TRY(read_frame_thresholds(line, &request->slow_frame_time, &request->fast_frame_time));
    return read_event_request(line, request) ?: read_extent(line, request);
}

struct error *read_collect_request(const struct command_line *line, struct collect_request *request)
{
    return read_collect_settings(line, request) ?: read_target(line, request);
}

bool finalizes_at_once(const struct command_line *line)
{
    return option_is_on(line, OPTION_AUTO_FINALIZE) &&
           is_one_of(option_value(line, OPTION_FINALIZATION_MODE) ?: "full", "full|fast");
}
