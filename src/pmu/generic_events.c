#include "pmu/generic_events.h"

#include "base/text.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE_EVENT_COUNT (COUNT_OF(caches) * COUNT_OF(operations) * 2)

/* An event's first row has its usual name. */
static const struct {
    const char *name;
    uint32_t type, config, period;
} events[] = {
    {"cycles", HARDWARE(CPU_CYCLES), CYCLES_PERIOD},
    {"cpu-cycles", HARDWARE(CPU_CYCLES), CYCLES_PERIOD},
    {"instructions", HARDWARE(INSTRUCTIONS), CYCLES_PERIOD},
    {"cache-references", HARDWARE(CACHE_REFERENCES), 100003},
    {"cache-misses", HARDWARE(CACHE_MISSES), 50021},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS), 400009},
    {"branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), 400009},
    {"branch-misses", HARDWARE(BRANCH_MISSES), 50021},
    {"bus-cycles", HARDWARE(BUS_CYCLES), 100003},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), CYCLES_PERIOD},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), CYCLES_PERIOD},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES), CYCLES_PERIOD},
    {"cpu-clock", SOFTWARE(CPU_CLOCK), 1000000},
    {"task-clock", SOFTWARE(TASK_CLOCK), 1000000},
    {"page-faults", SOFTWARE(PAGE_FAULTS), 53},
    {"faults", SOFTWARE(PAGE_FAULTS), 53},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN), 53},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ), 1},
    {"context-switches", SOFTWARE(CONTEXT_SWITCHES), 7},
    {"cs", SOFTWARE(CONTEXT_SWITCHES), 7},
    {"cpu-migrations", SOFTWARE(CPU_MIGRATIONS), 1},
    {"migrations", SOFTWARE(CPU_MIGRATIONS), 1},
    {"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS), 53},
    {"emulation-faults", SOFTWARE(EMULATION_FAULTS), 53},
};

/* In the order of the kernel's numbers. */
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                     "iTLB",      "branch",    "node"};
static const char *const operations[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

static char *cache_event_name(size_t index, uint64_t *config)
{
    size_t misses = index % 2, operation = index / 2 % COUNT_OF(operations),
           cache = index / 2 / COUNT_OF(operations);
    *config = cache | operation << 8 | misses << 16;
    return string_format("%s-%s", caches[cache], operations[operation][misses]);
}

bool generic_event_find(const char *name, struct perf_event_attr *attributes)
{
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        if (same_word(name, events[i].name)) {
            attributes->type = events[i].type;
            attributes->config = events[i].config;
            attributes->sample_period = events[i].period;
            return true;
        }
    }
    for (size_t i = 0; i < CACHE_EVENT_COUNT; i++) {
        uint64_t config;
        AUTO_FREE char *candidate = cache_event_name(i, &config);
        if (same_word(name, candidate)) {
            attributes->type = PERF_TYPE_HW_CACHE;
            attributes->config = config;
            return true;
        }
    }
    return false;
}

string_vector generic_event_names(void)
{
    string_vector names = {};
    uint64_t config;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        vector_push(&names, string_copy(events[i].name));
    for (size_t i = 0; i < CACHE_EVENT_COUNT; i++)
        vector_push(&names, cache_event_name(i, &config));
    return names;
}

static char *plain_name(const struct perf_event_attr *attributes)
{
    /* On a hybrid processor, the high half says which cores. */
    uint64_t config = attributes->config, generic = (uint32_t)config, candidate;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (attributes->type == events[i].type && generic == events[i].config)
            return string_copy(events[i].name);
    for (size_t i = 0; i < CACHE_EVENT_COUNT && attributes->type == PERF_TYPE_HW_CACHE; i++) {
        AUTO_FREE char *name = cache_event_name(i, &candidate);
        if (candidate == generic)
            return TAKE(name);
    }
    if (attributes->type == PERF_TYPE_SOFTWARE && config == PERF_COUNT_SW_DUMMY)
        return string_copy("dummy");
    if (attributes->type == PERF_TYPE_RAW)
        return string_format("r%llx", (unsigned long long)config);
    return string_format("%u/config=0x%llx/", attributes->type, (unsigned long long)config);
}

char *generic_event_describe(const struct perf_event_attr *attributes)
{
    bool excludes =
        attributes->exclude_kernel || attributes->exclude_user || attributes->exclude_hv;
    bool names_guests = attributes->exclude_host ||
                        attributes->exclude_guest == (excludes || attributes->precise_ip);
    AUTO_FREE char *name = plain_name(attributes);
    AUTO_FREE char *modifiers =
        string_format("%s%s%s%.*s%s%s", excludes && !attributes->exclude_kernel ? "k" : "",
                      excludes && !attributes->exclude_user ? "u" : "",
                      excludes && !attributes->exclude_hv ? "h" : "", (int)attributes->precise_ip,
                      "ppp", names_guests && !attributes->exclude_host ? "H" : "",
                      names_guests && !attributes->exclude_guest ? "G" : "");
    return string_format("%s%s%s", name, *modifiers ? ":" : "", modifiers);
}
