#include "collect/perf_attach.h"

#include <errno.h>

#include "collect/running.h"

/* A program that starts threads without pause never settles, but its new ones inherit events. */
#define MOST_ROUNDS 20

/*
 * A thread that was started by one with events has them already, and its fork record says so.
 * Events are opened before /proc is read, so that no change falls between the two.
 */
static struct error *attach_new_threads(struct perf_events *events, struct source *source,
                                        uint32_t pid, bool *found_any)
{
    AUTO_VECTOR u32_vector threads = running_threads((pid_t)pid);
    source->operations->deliver_all(source);
    vector_for (tid, &threads) {
        if (tasks_find(&source->pipeline->tasks, *tid))
            continue;
        struct error *error = perf_events_attach(events, *tid);
        if (error && error->number != ESRCH)
            return error;
        if (failed(error))
            continue;
        pipeline_adopt(source->pipeline, pid, *tid);
        source->operations->deliver_all(source);
        *found_any = true;
    }
    return nullptr;
}

struct error *perf_attach(struct perf_events *events, struct source *source, pid_t pid)
{
    bool found_any = true;
    for (int round = 0; found_any && round < MOST_ROUNDS; round++) {
        found_any = false;
        TRY(attach_new_threads(events, source, (uint32_t)pid, &found_any));
        if (events->request->ignores_children)
            continue;
        AUTO_VECTOR u32_vector family = running_family(pid);
        for (size_t i = 1; i < family.count; i++) {
            struct error *error = attach_new_threads(events, source, family.items[i], &found_any);
            if (error && error->number != EACCES && error->number != EPERM)
                return error;
            error_destroy(error); /* a child may be another user's */
        }
    }
    return nullptr;
}
