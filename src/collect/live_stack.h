/* A capture whose thread may be standing still, so that more of its stack can be read. */
#pragma once

#include "collect/stacks.h"

struct live_stack {
    struct capture capture;
    uint32_t tid;
    struct buffer *window;
    /* null if the caller finds that out afterwards. */
    bool (*is_standing_still)(const void *context);
    const void *context;
    bool fell_short; /* more was needed, and the thread had gone on */
};

/* Sets the capture, which has no stack yet, from REGISTER_COUNT registers. */
void live_stack_begin(struct live_stack *live, const uint64_t *registers);
/* Copies the innermost part of the stack. Returns false if that is not permitted. */
bool live_stack_read(struct live_stack *live);
