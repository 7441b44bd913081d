#include "pmu/event_names.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"
#include "pmu/generic_events.h"

struct event_name split_event_name(const char *name)
{
    struct event_name parts = {};
    const char *slash = strchr(name, '/'), *plain = slash ? slash + 1 : name;
    /* perf also writes an event's own settings so: "cycles/period=1000/". */
    AUTO_FREE char *start = string_copy_part(name, strcspn(name, "/"));
    if (slash && generic_event_find(start, &(struct perf_event_attr){}))
        plain = name;
    else if (slash && !equal(start, "cpu"))
        snprintf(parts.pmu, sizeof parts.pmu, "%s", start);
    bool has_threshold = strstr(plain, "cmask") || fnmatch("*:c[0-9=]*", plain, 0) == 0;
    snprintf(parts.plain, sizeof parts.plain, "%.*s",
             (int)strcspn(plain, has_threshold ? "/" : ":,/"), plain);
    return parts;
}
