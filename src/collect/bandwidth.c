#include "collect/bandwidth.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/perf_events.h"
#include "pmu/sysfs.h"

/* Each has patterns for the kernel's names, or else terms. A machine is read in the first way that
 * it has. */
static const struct controller {
    const char *pmu, *reads, *writes;
} controllers[] = {
    {"uncore_imc*", "cas_count_read*", "cas_count_write*"},
    {"uncore_imc*", "data_read?(s)", "data_write?(s)"},
    {"uncore_mbox*", "bbox_cmds_read", "bbox_cmds_write"},
    {"uncore", "qmc_normal_reads_any", "qmc_writes_full_any"},
    {"amd_umc*", "event=0x0a,rdwrmask=1", "event=0x0a,rdwrmask=2"},
};

static double bytes_per_count(const char *pmu, const char *event)
{
    AUTO_FREE char *scale = pmu_read(pmu, "events/%s.scale", event);
    AUTO_FREE char *unit = pmu_read(pmu, "events/%s.unit", event);
    return scale && unit && equal(unit, "MiB") ? strtod(scale, nullptr) * MIB : CACHE_LINE;
}

/* The kernel names one CPU of each socket, or of each part of one, to read it from. */
static struct error *open_counters(struct bandwidth *bandwidth, const char *pmu, const char *event,
                                   bool is_of_writes)
{
    struct perf_event_attr attributes = {};
    TRY(pmu_encode(pmu, event, &attributes));
    cpu_set_t cpus;
    pmu_cpus(pmu, &cpus);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &cpus))
            continue;
        int descriptor = perf_event_open(&attributes, -1, cpu, -1);
        if (descriptor < 0 && (errno == EACCES || errno == EPERM))
            return error_new("the memory controllers' counters need root, or: sudo sysctl "
                             "kernel.perf_event_paranoid=0");
        if (descriptor < 0)
            return error_from_errno("the kernel refused the counters of %s", pmu);
        AUTO_FREE char *socket =
            sysfs_read("devices/system/cpu/cpu%d/topology/physical_package_id", cpu);
        vector_push(&bandwidth->counters,
                    {descriptor, socket ? (uint16_t)strtoul(socket, nullptr, 10) : 0, is_of_writes,
                     .bytes_per_count = bytes_per_count(pmu, event)});
    }
    return nullptr;
}

static struct error *open_matching(struct bandwidth *bandwidth, const char *pmu,
                                   const char *pattern, bool is_of_writes)
{
    if (strchr(pattern, '='))
        return open_counters(bandwidth, pmu, pattern, is_of_writes);
    CLEANUP(string_vector_deinit) string_vector events = pmu_list_events(pmu);
    vector_for (event, &events)
        if (fnmatch(pattern, *event, FNM_EXTMATCH) == 0)
            TRY(open_counters(bandwidth, pmu, *event, is_of_writes));
    return nullptr;
}

static struct error *open_all(struct bandwidth *bandwidth)
{
    CLEANUP(string_vector_deinit) string_vector pmus = pmu_list();
    for (size_t i = 0; i < COUNT_OF(controllers) && !bandwidth->counters.count; i++) {
        vector_for (pmu, &pmus) {
            if (fnmatch(controllers[i].pmu, *pmu, 0) != 0)
                continue;
            TRY(open_matching(bandwidth, *pmu, controllers[i].reads, false));
            TRY(open_matching(bandwidth, *pmu, controllers[i].writes, true));
        }
    }
    return bandwidth->counters.count
               ? nullptr
               : error_new("the kernel shows no counters of the memory controllers here. Virtual "
                           "machines have none; AMD's need Zen 4 and the amd_uncore module.");
}

struct error *bandwidth_init(struct bandwidth *bandwidth)
{
    *bandwidth = (struct bandwidth){};
    struct error *error = open_all(bandwidth);
    if (error) /* a part of the controllers would give a figure that is too low */
        bandwidth_deinit(bandwidth);
    return error;
}

void bandwidth_deinit(struct bandwidth *bandwidth)
{
    vector_for (counter, &bandwidth->counters)
        close(counter->descriptor);
    vector_deinit(&bandwidth->counters);
}

void bandwidth_read(struct bandwidth *bandwidth, struct recorder *recorder, uint64_t time)
{
    AUTO_VECTOR VECTOR(struct traffic_row) sockets = {};
    vector_for (counter, &bandwidth->counters) {
        uint64_t count;
        if (read(counter->descriptor, &count, sizeof count) != sizeof count)
            continue;
        vector_extend(&sockets, subtract_or_zero(counter->socket + 1, sockets.count));
        struct traffic_row *row = &sockets.items[counter->socket];
        *(counter->is_of_writes ? &row->written_bytes : &row->read_bytes) +=
            (uint64_t)((double)(count - counter->last_count) * counter->bytes_per_count);
        row->duration = subtract_or_zero(time, bandwidth->last_time);
        counter->last_count = count;
    }
    struct utsname names;
    uname(&names);
    vector_for (row, &sockets) {
        if (!recorder || !row->duration)
            continue;
        row->time = time;
        row->host = recorder_text(recorder, names.nodename);
        row->socket = (uint64_t)(row - sockets.items);
        recorder_add_row(recorder, SERIES_TRAFFIC, row);
    }
    bandwidth->last_time = time;
}
