/* The agent as the only source: all that it delivers comes through its link. */
#include "collect/agent_source.h"

#include "agent/wire.h"
#include "collect/agent_launch.h"
#include "collect/agent_link.h"

static void destroy(struct source *source)
{
    free(source);
}

struct error *agent_source_create(const struct collect_request *request, struct source **out)
{
    static const struct source_operations operations = {.destroy = destroy};
    TRY(agent_check_target(request));
    struct source *source = allocate(1, sizeof *source);
    *source = (struct source){
        .operations = &operations,
        .name = SAMPLER_NAME_IN_PROCESS,
        .interval = MAX(request->interval, scheduler_tick()),
        .kernel_sampled = true, /* as the caller of the system call */
        .stack_copy_size = WIRE_LARGEST_SLOT,
    };
    struct error *error =
        agent_link_create(source, request, DUTY_SAMPLE | agent_duties_for(request));
    if (error)
        source_destroy(source);
    else
        *out = source;
    return error;
}
