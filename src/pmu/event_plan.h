/* Turns the names of events into the kernel's attributes for this machine. It opens nothing. */
#pragma once

#include "pmu/event_request.h"
#include "pmu/sysfs.h"

struct planned_event {
    char *name;
    struct perf_event_attr attributes; /* with a period of 0, the kernel is to choose one */
    bool has_cpus;
    cpu_set_t cpus;
    bool joins_group;  /* that of the event before it */
    bool is_optional;  /* the analysis does without it if need be */
    bool is_unsampled; /* it is only counted */
    bool wants_most_precision, has_access_details, is_hardware;
    uint32_t run;
};

struct event_plan {
    struct planned_event *items;
    size_t count, capacity;
};

/* Adds a list such as "cycles:u,{r1a0:sa=1000,cpu/event=0x3c/},MEM_LOAD_RETIRED.L3_MISS:pp". */
[[nodiscard]] struct error *event_plan_add_list(struct event_plan *plan, const char *list);
/* Adds the events of an analysis. */
[[nodiscard]] struct error *event_plan_add(struct event_plan *plan,
                                           const struct event_request *request);
void event_plan_deinit(struct event_plan *plan);

/* Every name that event_plan_add_list knows here. The caller owns them. */
string_vector event_names_here(void);
/* The processor of one of pmu_list_cores; or null. */
const struct processor *processor_here(const char *pmu);
