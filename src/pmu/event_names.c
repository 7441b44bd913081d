#include "pmu/event_names.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"

struct event_name split_event_name(const char *name)
{
    struct event_name parts = {0};
    const char *slash = strchr(name, '/'), *plain = slash ? slash + 1 : name;
    if (slash && !starts_with(name, "cpu/"))
        snprintf(parts.pmu, sizeof parts.pmu, "%.*s", (int)(slash - name), name);
    bool has_threshold = strstr(plain, "cmask") || fnmatch("*:c[0-9=]*", plain, 0) == 0;
    snprintf(parts.plain, sizeof parts.plain, "%.*s",
             (int)strcspn(plain, has_threshold ? "/" : ":,/"), plain);
    return parts;
}
