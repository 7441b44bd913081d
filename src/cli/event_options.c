#include "cli/event_options.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/text.h"
#include "cli/console.h"
#include "pmu/event_plan.h"

#define SMALLEST_HEAP_BLOCK 1024
#define LARGEST_STACK_SIZE 65528

#define OLD(names) "?(@(nehalem|snb|knc|wsmex|core2|atom)[-_])@(" names ")"

const char *current_type_name(const char *name)
{
    static const char *const old_names[][2] = {
        {"@(nehalem|snb|knc|wsmex|core2|atom)[-_]general[-_]exploration", "general-exploration"},
        {OLD("cycles[-_]uops"), "cycles-and-uops"},
        {OLD("front?([-_])end?([-_]investigation)"), "front-end"},
        {OLD("memory[-_]access|access[-_]contention|?(read[-_]|write[-_])bandwidth"),
         "memory-access"},
    };
    for (size_t i = 0; name && i < COUNT_OF(old_names); i++)
        if (fnmatch(old_names[i][0], name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return old_names[i][1];
    return name;
}

enum knob {
    KNOB_EVENTS,
    KNOB_OBJECTS,
    KNOB_OBJECT_SIZE,
    KNOB_BANDWIDTH,
    KNOB_DETAIL,
    KNOB_MODE,
    KNOB_STACKS,
    KNOB_STACK_SIZE,
    FIRST_IGNORED_KNOB,
};

static struct error *find_knob(const char *setting, int *knob)
{
    AUTO_FREE char *name = string_copy_part(setting, strcspn(setting, "="));
    return parse_choice(
        "", name,
        "event-config|analyze-mem-objects|mem-object-size-min-thres|"
        "collect-memory-bandwidth|pmu-collection-mode|event-mode|"
        "enable-stack-collection|stack-size|"
        "dram-bandwidth-limits|cpu-samples-mode|collect-frontend-bound|"
        "collect-bad-speculation|collect-memory-bound|collect-core-bound|collect-retiring",
        knob);
}

bool is_event_knob(const char *setting)
{
    int knob;
    return !failed(find_knob(setting, &knob));
}

static void list_events_and_exit(void)
{
    string_vector names = event_names_here();
    struct intern_table listed = {};
    vector_for (name, &names)
        if (!intern_has(&listed, *name))
            puts(interned(&listed, intern_string(&listed, *name)));
    intern_table_deinit(&listed);
    string_vector_deinit(&names);
    fflush(stdout);
    _exit(0);
}

static struct error *read_knob(const char *setting, struct event_request *events)
{
    AUTO_FREE char *name = string_copy_part(setting, strcspn(setting, "="));
    const char *value = setting + strlen(name) + (setting[strlen(name)] == '=');
    int knob, choice = 0;
    double number = 0;
    bool is_on = false;
    TRY(find_knob(setting, &knob));
    if (knob == KNOB_EVENTS && equal(value, "?"))
        list_events_and_exit();
    if (knob >= FIRST_IGNORED_KNOB || (knob > KNOB_BANDWIDTH && !events->choice)) {
        say("the knob %s is not needed, and is ignored.", name);
        return nullptr;
    }
    if (!events->choice || (knob == KNOB_EVENTS && events->choice != EVENTS_LISTED))
        return error_new("this analysis has no knob %s.\nUse: dwell %s", name,
                         knob == KNOB_EVENTS
                             ? "collect-with runsa --knob event-config=EVENT,... -- PROGRAM"
                             : "collect memory-access -- PROGRAM");
    switch (knob) {
    case KNOB_EVENTS:
        if (events->list)
            return error_new("event-config is given twice.\nGive it one list, with commas.");
        events->list = value;
        return nullptr;
    case KNOB_OBJECTS:
        return parse_switch(name, value, &events->wants_addresses);
    case KNOB_BANDWIDTH:
        return parse_switch(name, value, &events->wants_bandwidth);
    case KNOB_OBJECT_SIZE:
        TRY(parse_number(name, value, "bytes", 0, 1e15, &number));
        events->smallest_heap_block = (uint64_t)number;
        return nullptr;
    case KNOB_DETAIL:
        TRY(parse_choice(name, value, "detailed|summary", &choice));
        events->only_counts = choice;
        return nullptr;
    case KNOB_MODE:
        TRY(parse_choice(name, value, "all|user|os", &choice));
        events->mode = choice;
        return nullptr;
    case KNOB_STACKS:
        TRY(parse_switch(name, value, &is_on));
        events->omits_stacks = !is_on;
        return nullptr;
    default:
        TRY(parse_number(name, value, "bytes", 0, 1e15, &number));
        events->stack_size = ((uint32_t)MIN(number, LARGEST_STACK_SIZE) + 7) & ~7u;
        return nullptr;
    }
}

struct error *read_event_request(const struct command_line *line, struct collect_request *request)
{
    static const char *const analyses[] = {
        [EVENTS_LISTED] = "runsa",         [EVENTS_TOP_DOWN] = "uarch-exploration",
        [EVENTS_FRONT_END] = "front-end",  [EVENTS_UOPS] = "cycles-and-uops",
        [EVENTS_MEMORY] = "memory-access",
    };
    struct event_request *events = &request->events;
    events->choice = request->sampler == SAMPLER_COUNTER ? EVENTS_CYCLES : EVENTS_NONE;
    for (enum event_choice choice = EVENTS_LISTED; choice < COUNT_OF(analyses); choice++)
        events->choice = equal(request->analysis, analyses[choice]) ? choice : events->choice;
    events->smallest_heap_block = SMALLEST_HEAP_BLOCK;
    events->wants_addresses = events->wants_bandwidth = events->choice == EVENTS_MEMORY;
    events->allows_runs = option_is_on(line, OPTION_ALLOW_MULTIPLE_RUNS);
    for_each_value (given, line, OPTION_KNOB)
        if (is_event_knob(given->value))
            TRY(read_knob(given->value, events));
    request->follows_heap = events->wants_addresses;

    if (events->choice > EVENTS_CYCLES && request->sampler == SAMPLER_IN_PROCESS)
        return error_new("%s needs the kernel's events, which sampling-mode=sw does without.\n"
                         "Leave the knob out.",
                         request->analysis);
    if (events->choice == EVENTS_LISTED && !events->list)
        events->list = "cycles,instructions";
    bool starts_program = line->program && *line->program;
    if (events->allows_runs && events->choice > EVENTS_CYCLES &&
        (!starts_program || option_is_on(line, OPTION_ANALYZE_SYSTEM) ||
         option_is_on(line, OPTION_START_PAUSED) || option_value(line, OPTION_RESUME_AFTER) ||
         option_value(line, OPTION_DURATION)))
        return error_new("--allow-multiple-runs needs a program to run from start to end.\n"
                         "Leave it out, and the events take turns in one run.");
    events->allows_runs &= events->choice > EVENTS_CYCLES;
    return nullptr;
}
