#include "collect/rank_memory.h"

#include <unistd.h>

#include "collect/agent_launch.h"

/* It holds eight samples with 31 KB of stack each, and the other rings. */
#define LEAST_PER_CPU (300 * KIB)
/* Clusters often set no limit, and the job needs the memory. */
#define MEMORY_PER_BUFFERS 64

struct error *share_locked_memory(const struct collect_request *request, size_t shared, size_t own,
                                  size_t *per_cpu, cpu_set_t *unwatched)
{
    if (!request->participant || !request->arguments || request->is_system_wide)
        return nullptr;
    const struct rank_place *place = &request->participant->place;
    size_t online = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    size_t ranks = place->count_on_host ?: MIN(place->count ?: online, online);
    /* Not their sum: the kernel spends the shared part first, and the last ranks would get none. */
    size_t total = MAX(shared / ranks, own);
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    total = MIN(total, MAX(shared, memory / MEMORY_PER_BUFFERS) / ranks);
    *per_cpu = total / online;
    cpu_set_t bound;
    if (*per_cpu < LEAST_PER_CPU && sched_getaffinity(0, sizeof bound, &bound) == 0) {
        memset(unwatched, 0xff, sizeof *unwatched);
        CPU_XOR(unwatched, unwatched, &bound);
        *per_cpu = total / (size_t)CPU_COUNT(&bound);
    }
    if (*per_cpu >= LEAST_PER_CPU || request->sampler != SAMPLER_AUTO ||
        failed(agent_check_target(request)))
        return nullptr;
    return error_new("there is too little locked memory to give %zu ranks sample buffers on every "
                     "CPU, and they are not bound to fewer.",
                     ranks);
}
