/* Samples from the kernel's perf events. */
#pragma once

#include "collect/source.h"

/* If the kernel refuses perf events, the error has its errno. */
[[nodiscard]] struct error *perf_source_create(const struct collect_request *request,
                                               struct source **out);
