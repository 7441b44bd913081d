/*
 * The kernel's buffers are locked memory, and a program needs some on every CPU that it runs on.
 * With a collector for each rank, a full node has too little for all of them on all CPUs.
 */
#pragma once

#include "base/error.h"
#include "collect/request.h"

/*
 * For a rank, lowers `per_cpu`, and may add CPUs to `unwatched`. `shared` is what all the user's
 * processes may lock together, and `own` what each may lock beyond that. It fails where the
 * in-process sampler would do better.
 */
[[nodiscard]] struct error *share_locked_memory(const struct collect_request *request,
                                                size_t shared, size_t own, size_t *per_cpu,
                                                cpu_set_t *unwatched);
