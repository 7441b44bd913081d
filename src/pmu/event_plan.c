#include "pmu/event_plan.h"

#include "base/text.h"
#include "pmu/processors.h"

/* Loads that the first cache serves at once are many, and tell little. */
#define LEAST_LOAD_LATENCY "7"

#define STALLS "stalled-cycles-frontend,stalled-cycles-backend"
#define DATA_MISSES "L1-dcache-load-misses,LLC-load-misses,dTLB-load-misses"
#define CODE_MISSES "L1-icache-load-misses,iTLB-load-misses"

static struct error *add_optional(struct event_plan *plan, const char *list)
{
    size_t first = plan->count;
    struct error *error = event_plan_add_list(plan, list);
    for (size_t i = first; i < plan->count; i++)
        plan->items[i].is_optional = true;
    return error;
}

static void write_event(struct buffer *list, const char *pmu, bool is_hybrid, const char *name)
{
    buffer_format(list, is_hybrid ? "%s/%s/," : "%.0s%s,", pmu, name);
}

static bool has_smt(void)
{
    AUTO_FREE char *active = sysfs_read("devices/system/cpu/smt/active");
    return active && equal(active, "1");
}

/* The shares that Intel's cores work out themselves. `slots` must lead them. */
static void write_slot_group(struct buffer *list, const char *pmu, bool is_hybrid)
{
    if (!pmu_has(pmu, "events", "slots"))
        return;
    CLEANUP(string_vector_deinit) string_vector names = pmu_list_events(pmu);
    buffer_text(list, "{");
    write_event(list, pmu, is_hybrid, "slots");
    vector_for (name, &names)
        if (starts_with(*name, "topdown-"))
            write_event(list, pmu, is_hybrid, *name);
    buffer_text(list, "}:count,");
}

static struct error *add_own_events(struct event_plan *plan, enum event_use use, bool *has_any)
{
    CLEANUP(string_vector_deinit) string_vector cores = pmu_list_cores();
    AUTO_BUFFER struct buffer list = {};
    vector_for (core, &cores) {
        const struct processor *processor = processor_here(*core);
        const struct vendor_event *event;
        for (size_t i = 0; (event = processor_event(processor, i)); i++) {
            if (event->uses & use && (!(event->uses & ONLY_WITH_SMT) || has_smt()))
                write_event(&list, *core, cores.count > 1, event->name);
            *has_any |= event->uses & use && processor->width > 1;
        }
        if (processor && use == FOR_TOP_DOWN)
            write_slot_group(&list, *core, cores.count > 1);
    }
    return add_optional(plan, buffer_as_string(&list));
}

static struct error *add_access_events(struct event_plan *plan)
{
    CLEANUP(string_vector_deinit) string_vector cores = pmu_list_cores();
    AUTO_BUFFER struct buffer list = {};
    vector_for (each, &cores) {
        const char *core = *each;
        /* From Sapphire Rapids on, loads are right only while this other event leads them. */
        if (pmu_has(core, "events", "mem-loads-aux"))
            buffer_format(&list, "{%s/mem-loads-aux/:count,", core);
        if (pmu_has(core, "events", "mem-loads"))
            buffer_format(&list, "%s/mem-loads,ldlat=" LEAST_LOAD_LATENCY "/P", core);
        buffer_text(&list, pmu_has(core, "events", "mem-loads-aux") ? "}," : ",");
        if (pmu_has(core, "events", "mem-stores"))
            buffer_format(&list, "%s/mem-stores/P,", core);
    }
    /* It picks one in so many operations, and not one in so many cycles. */
    if (pmu_has("ibs_op", ".", "type"))
        buffer_text(&list,
                    pmu_has("ibs_op", "format", "cnt_ctl") ? "ibs_op/cnt_ctl=1/" : "ibs_op//");
    return add_optional(plan, buffer_as_string(&list));
}

struct error *event_plan_add(struct event_plan *plan, const struct event_request *request)
{
    if (request->choice == EVENTS_LISTED)
        return event_plan_add_list(plan, request->list);
    TRY(event_plan_add_list(plan, "cycles"));
    TRY(add_optional(plan, "instructions"));
    bool has_own = false;
    switch (request->choice) {
    case EVENTS_TOP_DOWN:
        TRY(add_own_events(plan, FOR_TOP_DOWN, &has_own));
        return has_own ? nullptr
                       : add_optional(plan, STALLS ",branches,branch-misses,cache-references,"
                                                   "cache-misses," DATA_MISSES "," CODE_MISSES);
    case EVENTS_FRONT_END:
        TRY(add_own_events(plan, FOR_FRONT_END, &has_own));
        return add_optional(plan, "stalled-cycles-frontend,branch-misses," CODE_MISSES);
    case EVENTS_UOPS:
        TRY(add_own_events(plan, FOR_UOPS, &has_own));
        return add_optional(plan, STALLS);
    case EVENTS_MEMORY:
        return add_access_events(plan) ?: add_optional(plan, DATA_MISSES);
    default:
        return nullptr;
    }
}

void event_plan_deinit(struct event_plan *plan)
{
    vector_for (event, plan)
        free(event->name);
    vector_deinit(plan);
}
