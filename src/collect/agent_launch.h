/* What it takes to start a program with the agent in it. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "collect/request.h"

static inline bool agent_suits(const struct collect_request *request)
{
    return request->arguments && !request->is_system_wide && !request->has_cpu_mask;
}

/* Those of enum agent_duty that the analysis needs, whatever the sampler. */
uint32_t agent_duties_for(const struct collect_request *request);
[[nodiscard]] struct error *agent_check_target(const struct collect_request *request);

/*
 * Adds the settings that load the agent and lead it to `address`. If `held` is then not -1, it must
 * stay open while programs start.
 */
[[nodiscard]] struct error *agent_environment(const char *address, uint32_t duties,
                                              string_vector *environment, int *held);
