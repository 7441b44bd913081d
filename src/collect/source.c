#include "collect/source.h"

#include "base/clock.h"
#include "collect/agent_launch.h"
#include "collect/agent_source.h"
#include "collect/perf_source.h"

static struct error *fall_back(const struct collect_request *request, struct error *refusal,
                               struct source **source)
{
    struct error *error = agent_source_create(request, source);
    if (error) {
        refusal = error_advise(refusal, "Nor is there another way: %s", error->message);
        error_destroy(error);
        return refusal;
    }
    int length = (int)strcspn(refusal->message, "\n");
    AUTO_FREE char *notice =
        string_format("%.*s; using the in-process sampler, every %g ms.",
                      length - (refusal->message[length - 1] == '.'), refusal->message,
                      (double)(*source)->interval / (double)MILLISECOND);
    request->notify(notice);
    error_destroy(refusal);
    return NULL;
}

struct error *source_create(const struct collect_request *request, struct source **source)
{
    if (request->sampler == SAMPLER_IN_PROCESS)
        return agent_source_create(request, source);
    if (request->sampler == SAMPLER_COUNTER)
        request->notify(
            "this version does not use hardware counters; sampling with the kernel's timer.");
    struct error *refusal = perf_source_create(request, source);
    return refusal && agent_suits(request) ? fall_back(request, refusal, source) : refusal;
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    vector_deinit(&source->descriptors);
    string_vector_deinit(&source->environment);
    source->operations->destroy(source);
}
