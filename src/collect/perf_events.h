/*
 * The perf events that watch a program, and their rings.
 *
 * For a program to be started, they are opened on the calling thread, switched off; the next
 * process that it starts inherits them, and its exec switches its copies on. For a running one,
 * those only hold the rings, and each thread gets events of its own.
 */
#pragma once

#include "base/error.h"
#include "collect/counters.h"
#include "collect/perf_ring.h"
#include "collect/request.h"

struct attached_event {
    enum ring_kind kind;
    int descriptor;
};

struct perf_events {
    const struct collect_request *request;
    VECTOR(struct perf_ring) rings;
    VECTOR(struct attached_event) attached;
    int anchor; /* see open_anchor */
    bool kernel_sampled, has_build_ids, counts_losses;
    size_t ring_sizes[RING_KIND_COUNT];
    uint32_t stack_copy_size;
    cpu_set_t unwatched;          /* by a rank that is short of locked memory */
    struct perf_event_attr timer; /* the layout of its samples */
    struct counters counters;
};

int perf_event_open(struct perf_event_attr *attributes, pid_t thread, int cpu, int leader);

[[nodiscard]] struct error *perf_events_init(struct perf_events *events,
                                             const struct collect_request *request);
void perf_events_deinit(struct perf_events *events);

/* Watches a running thread, and those that it starts. If it is gone, the error's number is ESRCH.
 */
[[nodiscard]] struct error *perf_events_attach(struct perf_events *events, uint32_t tid);
/* Replaces the counters by those for the program's next run. */
[[nodiscard]] struct error *perf_events_prepare_next_run(struct perf_events *events);
/* An event on the thread that counts nothing and is not inherited; negative on failure. */
int perf_events_open_idle(uint32_t tid);
/* Switches the events of one kind on or off, in every process. */
void perf_events_switch(const struct perf_events *events, enum ring_kind kind, bool is_on);

/* The CPU time of all the program's threads so far, ended ones included. */
uint64_t perf_events_cpu_time(const struct perf_events *events);
/* A ring reports its losses only with its next sample, and there may be none. 0 on old kernels. */
uint64_t perf_events_lost_samples(const struct perf_events *events);
/* How long a busy CPU takes to fill its ring of samples. */
uint64_t perf_events_fill_time(const struct perf_events *events);
