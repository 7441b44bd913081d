/* Takes in what the agent says of OpenMP's parallel regions. */
#pragma once

#include "collect/agent_messages.h"

void decode_region_opener(struct agent_decoder *decoder, const struct agent_message *message,
                          struct thread *thread);
void decode_region_entry(struct agent_decoder *decoder, const struct agent_message *message,
                         struct thread *thread);
void decode_region(struct agent_decoder *decoder, const struct agent_message *message,
                   struct thread *thread);
