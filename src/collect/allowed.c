#include "collect/allowed.h"

#include <errno.h>

struct error *collect_what_is_allowed(struct collect_request *request,
                                      struct collect_outcome *outcome)
{
    struct error *error = collect(request, outcome);
    if (!error || error->number != EACCES || outcome->result || !request->is_system_wide ||
        (!request->arguments && !request->target_pid))
        return error;
    error_destroy(error);
    request->notify("profiling the whole machine needs root, so only the target is profiled.");
    request->is_system_wide = false;
    return collect(request, outcome);
}
