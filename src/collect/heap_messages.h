#pragma once

#include "collect/agent_messages.h"

void decode_heap_block(struct agent_decoder *decoder, const struct agent_message *message,
                       struct thread *thread);
