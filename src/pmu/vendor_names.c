/* Where vendor/libpfm.c is linked, its definitions replace these. */
#include "pmu/vendor_names.h"

__attribute__((weak)) bool vendor_event_find(const char *name, struct perf_event_attr *attributes)
{
    (void)name, (void)attributes;
    return false;
}

__attribute__((weak)) void vendor_event_names(string_vector *names)
{
    (void)names;
}
