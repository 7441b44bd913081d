#include "pmu/processors.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"

#define ARM_AS_IMPLEMENTER 0x41
#define MICROSOFT_COBALT 0x6d0fd490 /* it is a Neoverse N2 r0p0 */

static char *comparable_id(const char *cpu_id)
{
    const char *comma = strchr(cpu_id, ',');
    if (comma) {
        char *end;
        unsigned long family = strtoul(comma + 1, &end, 10),
                      model = strtoul(end + !!*end, nullptr, 10);
        return string_format("%.*s-%lu-%02lX", (int)(comma - cpu_id), cpu_id, family, model);
    }
    unsigned long midr = strtoul(cpu_id, nullptr, 16);
    bool is_arms = midr >> 24 == ARM_AS_IMPLEMENTER || midr == MICROSOFT_COBALT;
    return string_format("%s-%03lX-r%lup%lu", is_arms ? "Arm" : "", midr >> 4 & 0xfff,
                         midr >> 20 & 0xf, midr & 0xf);
}

const struct processor *processor_find(const char *cpu_id, const char *pmu)
{
    AUTO_FREE char *id = comparable_id(cpu_id);
    for (const struct processor *each = processors; each < processors + processor_count; each++)
        if (fnmatch(each->ids, id, FNM_EXTMATCH) == 0 && fnmatch(each->pmu, pmu, FNM_EXTMATCH) == 0)
            return each;
    return nullptr;
}

const struct vendor_event *processor_event(const struct processor *processor, size_t index)
{
    for (size_t table = 0; processor && table < MOST_TABLES; table++)
        for (const struct vendor_event *event = processor->events[table]; event && event->name;
             event++)
            if (!index--)
                return event;
    return nullptr;
}
