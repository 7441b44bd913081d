/* The agent's news of threads, processes and their code, where no perf events tell the same. */
#pragma once

#include "collect/agent_messages.h"

static inline bool is_task_id(uint32_t number)
{
    return number > 0 && number <= UINT32_MAX / SLOT_PHASE_COUNT;
}

/* The thread that sent it, which may be new, or in a new program. */
struct thread *decode_sender(struct agent_decoder *decoder, const struct wire_message *head);
void decode_task_event(struct agent_decoder *decoder, const struct agent_message *message,
                       struct thread *thread);
/* Ends the threads that went without a word: those killed, and those of programs without agent. */
void agent_find_ended(struct agent_decoder *decoder);
