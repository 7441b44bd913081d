/* Samples from the agent, a library that is preloaded into the program. */
#pragma once

#include "collect/source.h"

/* Only for a program that is started here. If the agent cannot enter it, the error says why. */
[[nodiscard]] struct error *agent_source_create(const struct collect_request *request,
                                                struct source **out);
