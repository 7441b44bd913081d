/* Turns the agent's messages into the pipeline's events. The program may have written anything. */
#pragma once

#include "agent/wire.h"
#include "base/intern.h"
#include "collect/pipeline.h"

/* Zero it and set the first three. */
struct agent_decoder {
    struct pipeline *pipeline;
    struct wire *wire;
    uint32_t duties;
    uint64_t gathering_time; /* by clock_now; no message at hand is later */
    uint64_t last_time, next_look_at_maps;
    bool missed_a_caller;
    struct map exec_threads; /* by process */
    struct intern_table file_keys;
    string_vector file_paths; /* by key */
    struct buffer window;
};

struct agent_message {
    struct wire_message head; /* a private copy, like the body */
    struct bytes body;
    const _Atomic uint32_t *slot_state;
    bool is_outdated; /* its process is known to have changed its code, or ended, since */
};

void agent_decode(struct agent_decoder *decoder, struct agent_message *message);
/* Leaves the stack that `in` has at hand in the tree. Gives its end, or STACK_END_COUNT for none.
 */
enum stack_end agent_unwind(struct agent_decoder *decoder, const struct agent_message *message,
                            struct thread *thread, struct cursor *in);
void agent_decoder_deinit(struct agent_decoder *decoder);
