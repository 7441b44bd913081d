/* VTune's scripts ask for the whole machine along with a target, whether or not they may. */
#pragma once

#include "collect/collect.h"

/* As collect, but where the whole machine is refused it makes do with the target. */
[[nodiscard]] struct error *collect_what_is_allowed(struct collect_request *request,
                                                    struct collect_outcome *outcome);
