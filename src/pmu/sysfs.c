#include "pmu/sysfs.h"

#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

#define DEVICES "bus/event_source/devices"

static const char *root(void)
{
    return getenv("DWELL_SYSFS") ?: "/sys";
}

char *sysfs_read(const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *path = string_vformat(path_format, arguments);
    va_end(arguments);
    return file_read_text("%s/%s", root(), path);
}

char *pmu_read(const char *pmu, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *path = string_vformat(path_format, arguments);
    va_end(arguments);
    return sysfs_read(DEVICES "/%s/%s", pmu, path);
}

static string_vector list_where(const char *pmu, const char *folder,
                                bool (*is_wanted)(const char *))
{
    AUTO_FREE char *path = string_format("%s/" DEVICES "/%s/%s", root(), pmu, folder);
    string_vector names = folder_list(path);
    size_t kept = 0;
    vector_for (name, &names) {
        if (!is_wanted || is_wanted(*name))
            names.items[kept++] = *name;
        else
            free(*name);
    }
    names.count = kept;
    return names;
}

string_vector pmu_list(void)
{
    return list_where("", "", nullptr);
}

static bool is_core(const char *pmu)
{
    return equal(pmu, "cpu") || pmu_has(pmu, ".", "cpus");
}

string_vector pmu_list_cores(void)
{
    return list_where("", "", is_core);
}

/* The others give an event's scale and unit. */
static bool is_event_file(const char *name)
{
    return !strchr(name, '.');
}

string_vector pmu_list_events(const char *pmu)
{
    return list_where(pmu, "events", is_event_file);
}

bool pmu_has(const char *pmu, const char *folder, const char *name)
{
    AUTO_FREE char *text = pmu_read(pmu, "%s/%s", folder, name);
    return text;
}

/* Reads the next of "0-3,8". */
static bool next_range(char **rest, unsigned long *first, unsigned long *last)
{
    char *start = *rest + (**rest == ',');
    *last = *first = strtoul(start, rest, 10);
    if (**rest == '-')
        *last = strtoul(*rest + 1, rest, 10);
    return *rest != start;
}

bool pmu_cpus(const char *pmu, cpu_set_t *cpus)
{
    AUTO_FREE char *list = pmu_read(pmu, "cpus") ?: pmu_read(pmu, "cpumask");
    CPU_ZERO(cpus);
    unsigned long first, last;
    for (char *rest = list; rest && next_range(&rest, &first, &last);)
        for (; first <= last && first < CPU_SETSIZE; first++)
            CPU_SET(first, cpus);
    return list;
}

static __u64 *config_named(struct perf_event_attr *attributes, const char *name)
{
    return equal(name, "config")    ? &attributes->config
           : equal(name, "config1") ? &attributes->config1
           : equal(name, "config2") ? &attributes->config2
                                    : nullptr;
}

/* A format such as "config:0-7,32-35" says where the bits of a value go, from its lowest. */
static bool place_bits(char *format, uint64_t value, struct perf_event_attr *attributes)
{
    char *rest = format;
    __u64 *config = config_named(attributes, strsep(&rest, ":"));
    unsigned long bit, last;
    while (config && rest && next_range(&rest, &bit, &last))
        for (; bit <= last && bit < 64; bit++, value >>= 1)
            *config = (*config & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    return config && !value;
}

static struct error *apply_terms(const char *pmu, const char *terms, bool may_name_events,
                                 struct perf_event_attr *attributes)
{
    CLEANUP(string_vector_deinit) string_vector list = text_split(terms, ",");
    vector_for (term, &list) {
        char *digits = *term, *name = strsep(&digits, "="), *end = "";
        uint64_t value = digits ? strtoull(digits, &end, 0) : 1;
        AUTO_FREE char *format = config_named(attributes, name) ? string_format("%s:0-63", name)
                                                                : pmu_read(pmu, "format/%s", name);
        AUTO_FREE char *event =
            may_name_events && !digits ? pmu_read(pmu, "events/%s", name) : nullptr;
        if (*end || end == digits)
            return error_new("%s needs a number, not '%s'.", name, digits);
        if (event)
            TRY(apply_terms(pmu, event, false, attributes));
        else if (!format)
            return error_new("%s has no event or field named '%s'.", pmu, name);
        else if (!place_bits(format, value, attributes))
            return error_new("%s=%s does not fit that field of %s.", name, digits ?: "1", pmu);
    }
    return nullptr;
}

struct error *pmu_encode(const char *pmu, const char *terms, struct perf_event_attr *attributes)
{
    AUTO_FREE char *type = pmu_read(pmu, "type");
    if (!type)
        return error_new("this machine has no PMU named '%s'.", pmu);
    attributes->type = (uint32_t)strtoul(type, nullptr, 10);
    return apply_terms(pmu, terms, true, attributes);
}

char *sysfs_cpu_id(void)
{
    static const char *const vendors[] = {"GenuineIntel", "", "AuthenticAMD"};
    AUTO_FREE char *alias = sysfs_read("devices/system/cpu/modalias");
    unsigned vendor, family, model;
    // NOLINTNEXTLINE(*-err34-c,*-to-number-conversion): the kernel wrote these numbers
    if (alias && sscanf(alias, "cpu:type:x86,ven%4Xfam%4Xmod%4X", &vendor, &family, &model) == 3)
        return string_format("%s,%u,%u", vendor < COUNT_OF(vendors) ? vendors[vendor] : "", family,
                             model);
    return sysfs_read("devices/system/cpu/cpu0/regs/identification/midr_el1") ?: string_copy("");
}
