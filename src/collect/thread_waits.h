/* What is known of one thread's waits, and not yet recorded. */
#pragma once

#include "agent/wire_waits.h"
#include "base/vector.h"

/* A stack that can wait for its place in the recording. */
struct saved_stack {
    u32_vector frames;
    uint32_t end; /* enum stack_end */
    uint32_t era; /* 0 if there is none */
};

enum switch_kind {
    SWITCH_UNKNOWN,
    SWITCH_IN,
    SWITCH_TO_WAIT,
    SWITCH_PREEMPTED,
};

/* What /proc showed of a blocked thread. */
struct glimpse {
    uint64_t time, object;
    enum wait_kind kind;
    struct saved_stack stack;
};

/* What a tracepoint showed: the thread leaving its CPU, or another waking it. */
struct traced_step {
    uint64_t time;
    uint32_t waker_tid; /* 0 for the first */
    struct saved_stack stack;
};

struct blocked_span {
    uint64_t begin, end;
    struct glimpse *glimpse;                    /* or null */
    const struct traced_step *leaving, *waking; /* the same; found at the flush */
};

/* An intercepted wait that has not ended. */
struct open_wait {
    struct wire_wait told; /* `begin` is 0 if there is none; `last` is the holder's */
    uint64_t pc;
    struct saved_stack stack;
};

struct thread_waits {
    bool is_unsettled; /* some of this needs the thread yet */
    bool is_closed;    /* its record has been read for the last time */

    enum switch_kind last_switch;
    uint64_t switch_time, losses_at_switch;
    struct glimpse *glimpse; /* of the present span */
    VECTOR(struct blocked_span) blocked;
    VECTOR(struct traced_step) traced;
    uint64_t preempted_time, recorded_preempted_time;

    struct open_wait open;
    uint64_t recorded_begin, recorded_segment; /* of the last row in SERIES_OPEN_WAITS */
    uint32_t recorded_holder;
    uint64_t pooled_time, counted_pooled_time;
    uint64_t region_place;
};

static inline void glimpse_destroy(struct glimpse *glimpse)
{
    if (glimpse)
        vector_deinit(&glimpse->stack.frames);
    free(glimpse);
}

static inline void thread_waits_deinit(struct thread_waits *waits)
{
    glimpse_destroy(waits->glimpse);
    vector_for (span, &waits->blocked)
        glimpse_destroy(span->glimpse);
    vector_deinit(&waits->blocked);
    vector_for (step, &waits->traced)
        vector_deinit(&step->stack.frames);
    vector_deinit(&waits->traced);
    vector_deinit(&waits->open.stack.frames);
}
