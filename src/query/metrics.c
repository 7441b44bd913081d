#include "query/metrics.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "pmu/formula.h"

/* A figure is rough if two standard deviations are more than this. */
#define ROUGH_SHARE_MARGIN 0.10
#define ROUGH_RELATIVE_MARGIN 0.25
#define TURN_ON_A_COUNTER (4.0 * MILLISECOND)
#define MOST_INPUTS 64

// clang-format off
const struct metric_type metric_types[METRIC_COUNT] = {
    {"retiring", "Retiring", METRIC_OF_SLOTS, false, 0.8,
     "The processor is kept busy, so only fewer instructions will help: a better algorithm, or vector code."},
    {"light_operations", "Light Operations", METRIC_OF_SLOTS, true, 0, nullptr},
    {"heavy_operations", "Heavy Operations", METRIC_OF_SLOTS, true, 0.1,
     "Look for microcode: denormal numbers (try flush-to-zero), gathers, and short string instructions."},
    {"frontend_bound", "Front-End Bound", METRIC_OF_SLOTS, false, 0.15,
     "Instructions do not arrive in time. Try profile-guided and link-time optimization, which pack the hot code together."},
    {"fetch_latency", "Front-End Latency", METRIC_OF_SLOTS, true, 0.1,
     "Fetching waits for the instruction cache or its TLB. Inline and unroll less, or map the code in huge pages."},
    {"fetch_bandwidth", "Front-End Bandwidth", METRIC_OF_SLOTS, true, 0.2,
     "Decoding is the limit. Keep hot loops small and aligned, with few taken branches."},
    {"bad_speculation", "Bad Speculation", METRIC_OF_SLOTS, false, 0.15,
     "Work is thrown away after wrong guesses. Find where: dwell report hotspots --event branch-misses"},
    {"branch_mispredict", "Branch Mispredict", METRIC_OF_SLOTS, true, 0.1,
     "Sort the data, or replace unpredictable branches by conditional moves or tables."},
    {"machine_clears", "Machine Clears", METRIC_OF_SLOTS, true, 0.1,
     "Look for threads that write to one cache line, and for code that modifies itself."},
    {"backend_bound", "Back-End Bound", METRIC_OF_SLOTS, false, 0.2,
     "Instructions wait for data or for execution units. Start with the loops of the functions where this is highest."},
    {"memory_bound", "Memory Bound", METRIC_OF_SLOTS, true, 0.2,
     "Read memory in order, and work on blocks that fit the cache. To see which data: dwell collect memory-access"},
    {"core_bound", "Core Bound", METRIC_OF_SLOTS, true, 0.1,
     "Break long chains of dependent operations, as with several accumulators, and avoid divisions."},
    {"smt_contention", "SMT Contention", METRIC_OF_SLOTS, false, 0.2,
     "The core's other thread takes the slots. Try one thread for each core."},
    {"cpi", "CPI Rate", METRIC_RATIO, false, 1,
     "An instruction takes over a cycle, so the processor mostly waits. Compare the stall and miss rates to see for what."},
    {"ipc", "IPC", METRIC_RATIO, false, 0, nullptr},
    {"frontend_stalls", "Front-End Stall Cycles", METRIC_SHARE, false, 0.2,
     "No instruction arrives in these cycles. Try profile-guided optimization, and fewer unpredictable branches."},
    {"backend_stalls", "Back-End Stall Cycles", METRIC_SHARE, false, 0.3,
     "Instructions wait in these cycles, most often for memory. Read it in order, and in blocks that fit the cache."},
    {"execution_stalls", "Execution Stall Cycles", METRIC_SHARE, false, 0.3,
     "Nothing executes in these cycles. To see why: dwell collect uarch-exploration"},
    {"retired_per_instruction", "Operations Retired per Instruction", METRIC_RATIO, false, 1.5,
     "Instructions break into many operations. Look for divisions, gathers and string instructions."},
    {"issued_per_instruction", "Operations Issued per Instruction", METRIC_RATIO, false, 0, nullptr},
    {"decoded_cache_share", "Decoded Cache Coverage", METRIC_SHARE, false, 0, nullptr},
    {"branch_miss_rate", "Branch Miss Rate", METRIC_SHARE, false, 0.05,
     "Sort the data, or replace unpredictable branches by conditional moves or tables."},
    {"cache_miss_rate", "Cache Miss Rate", METRIC_SHARE, false, 0, nullptr},
    {"branch_mpki", "Branch MPKI", METRIC_RATIO, false, 0, nullptr},
    {"l1d_mpki", "L1 Data MPKI", METRIC_RATIO, false, 50,
     "Many loads miss the first cache. Walk arrays along their rows, and keep what is used together close."},
    {"llc_mpki", "Last Cache MPKI", METRIC_RATIO, false, 5,
     "Many loads go to memory. Shrink the data, or work on it in blocks that fit the cache."},
    {"dtlb_mpki", "Data TLB MPKI", METRIC_RATIO, false, 2,
     "The data is spread over too many pages. Try huge pages."},
    {"l1i_mpki", "L1 Instruction MPKI", METRIC_RATIO, false, 20,
     "The hot code does not fit the instruction cache. Inline less, or use profile-guided optimization."},
    {"itlb_mpki", "Instruction TLB MPKI", METRIC_RATIO, false, 1,
     "The hot code is spread over too many pages. Order the functions by profile, or map them in huge pages."},
};
// clang-format on

const struct metric_type *metric_named(const char *name)
{
    const struct metric_type *type = metric_types;
    while (!equal(type->name, name))
        type++;
    return type;
}

void metric_source_init(struct metric_source *source, const struct profile *profile,
                        const struct profile_events *events, bool is_whole)
{
    *source = (struct metric_source){events, .is_whole = is_whole};
    vector_for (event, events) {
        struct event_name name = split_event_name(event->name);
        bool is_known = !event->total;
        vector_for (core, &source->cores)
            is_known |= equal(core->name.pmu, name.pmu);
        if (!is_known)
            vector_push(&source->cores,
                        {name, .processor = processor_find(profile->facts.cpu_id, name.pmu)});
    }
}

void metric_source_deinit(struct metric_source *source)
{
    vector_for (core, &source->cores) {
        intern_table_deinit(&core->words);
        vector_deinit(&core->event_by_word);
    }
    vector_deinit(&source->cores);
}

struct evaluation {
    const struct metric_source *source;
    struct core_kind *core;
    const struct event_tally *tallies;
    uint32_t shaken; /* this event is taken one standard deviation higher; or NONE */
    uint32_t inputs[MOST_INPUTS];
    size_t input_count;
};

/* An event that the processor or a hypervisor lacks may open all the same, and stay at 0. */
static bool is_usable(const struct metric_source *source, const struct profile_event *event)
{
    if (event->sums.flags & EVENT_IS_UNSAMPLED && !source->is_whole)
        return false;
    return event->total;
}

static uint32_t event_for(const struct evaluation *work, const char *word)
{
    struct core_kind *core = work->core;
    const struct profile_events *events = work->source->events;
    uint32_t id = intern_string(&core->words, word), found = NONE;
    if (id < core->event_by_word.count)
        return core->event_by_word.items[id];
    for (uint32_t i = (uint32_t)events->count; i--;) {
        struct event_name name = split_event_name(events->items[i].name);
        if (equal(name.pmu, core->name.pmu) && same_word(name.plain, word) &&
            is_usable(work->source, &events->items[i]))
            found = i;
    }
    vector_push(&core->event_by_word, found);
    return found;
}

static double deviation_of(const struct evaluation *work, uint32_t index)
{
    const struct profile_event *event = &work->source->events->items[index];
    const struct event_tally *tally = &work->tallies[index];
    if (work->source->is_whole && event->sums.flags & EVENT_IS_COUNTED)
        return (double)tally->count * sqrt((1 - event_running_share(event)) * TURN_ON_A_COUNTER /
                                           (double)event->sums.running_time);
    if (work->source->is_whole && event->sums.flags & EVENT_IS_READ_ALONG)
        return 0;
    double weight = event->samples ? event_sample_weight(event) : (double)event->total;
    return tally->samples ? (double)tally->count / sqrt((double)tally->samples) : weight;
}

static double count_of(void *context, const char *word)
{
    struct evaluation *work = context;
    uint32_t event = event_for(work, word);
    if (event == NONE)
        return NAN;
    bool is_new = work->input_count < MOST_INPUTS;
    for (size_t i = 0; i < work->input_count; i++)
        is_new &= work->inputs[i] != event;
    if (is_new)
        work->inputs[work->input_count++] = event;
    return (double)work->tallies[event].count +
           (event == work->shaken ? deviation_of(work, event) : 0);
}

static double evaluate(struct evaluation *work, const char *name)
{
    return formula_value(&(struct formula_inputs){work->core->processor, count_of, work}, name);
}

double metric_input(const struct metric_source *source, struct core_kind *core,
                    const struct event_tally *tallies, const char *name)
{
    return evaluate(&(struct evaluation){source, core, tallies, .shaken = NONE}, name);
}

bool metric_is_known(const struct metric_source *source, struct core_kind *core,
                     const struct metric_type *type)
{
    AUTO_FREE struct event_tally *ones = allocate(source->events->count, sizeof *ones);
    for (size_t i = 0; i < source->events->count; i++)
        ones[i].count = 1;
    return !isnan(metric_input(source, core, ones, type->name));
}

bool profile_has_metric(const struct profile *profile, const struct metric_type *wanted)
{
    AUTO_VECTOR struct profile_events events = profile_events(profile);
    CLEANUP(metric_source_deinit) struct metric_source source;
    metric_source_init(&source, profile, &events, false);
    vector_for (core, &source.cores)
        for (const struct metric_type *type = metric_types; type < metric_types + METRIC_COUNT;
             type++)
            if ((!wanted || type == wanted) && metric_is_known(&source, core, type))
                return true;
    return false;
}

/* Samples of several events do not fall together, so a share can come out past its bounds. */
static double within_bounds(struct evaluation *work, const struct metric_type *type, double value)
{
    const struct metric_type *parent = type;
    while (parent->is_child)
        parent--;
    double most = type->is_child ? fmin(evaluate(work, parent->name), 1) : 1;
    return type->kind == METRIC_RATIO ? value : fmax(fmin(value, most), 0);
}

struct value metric_value(const struct metric_source *source, struct core_kind *core,
                          const struct event_tally *tallies, const struct metric_type *type)
{
    struct evaluation work = {source, core, tallies, .shaken = NONE};
    double value = evaluate(&work, type->name), variance = 0;
    bool has_evidence = source->is_whole;
    for (size_t i = 0; i < work.input_count; i++)
        has_evidence |= tallies[work.inputs[i]].samples > 0;
    if (isnan(value) || !has_evidence)
        return UNKNOWN_VALUE;
    for (size_t i = 0; i < work.input_count; i++) {
        work.shaken = work.inputs[i];
        variance += pow(evaluate(&work, type->name) - value, 2);
    }
    work.shaken = NONE;
    value = within_bounds(&work, type, value);
    double margin =
        type->kind == METRIC_RATIO      ? ROUGH_RELATIVE_MARGIN * fmax(value, type->limit / 4)
        : type->kind == METRIC_OF_SLOTS ? ROUGH_SHARE_MARGIN
                                        : fmin(ROUGH_SHARE_MARGIN, type->limit / 2 ?: 1);
    return (struct value){type->kind == METRIC_RATIO ? VALUE_RATIO : VALUE_PERCENT,
                          .is_rough = !(2 * sqrt(variance) <= margin),
                          .percent = type->kind == METRIC_RATIO ? value : 100 * value};
}

bool metric_is_flagged(const struct metric_type *type, struct value value)
{
    double figure = value.kind == VALUE_PERCENT ? value.percent / 100 : value.percent;
    return value.kind != VALUE_UNKNOWN && !value.is_rough && type->limit && figure > type->limit;
}
