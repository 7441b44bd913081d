/* Where vendor/libpfm.c is linked, its definitions replace these. */
#include "pmu/vendor_names.h"

__attribute__((weak)) bool vendor_event_find([[maybe_unused]] const char *name,
                                             struct perf_event_attr *)
{
    return false;
}

__attribute__((weak)) void vendor_event_names([[maybe_unused]] string_vector *names)
{
}
