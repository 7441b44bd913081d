#include "collect/source.h"

#include "collect/perf_source.h"

struct error *source_create(const struct collect_request *request, struct source **source)
{
    if (request->sampler == SAMPLER_IN_PROCESS)
        return error_new("this version has no in-process sampler.\nLeave the knob out: the "
                         "kernel's timer needs no privileges.");
    if (request->sampler == SAMPLER_COUNTER)
        request->notify(
            "this version does not use hardware counters; sampling with the kernel's timer.");
    return perf_source_create(request, source);
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    vector_deinit(&source->descriptors);
    string_vector_deinit(&source->environment);
    source->operations->destroy(source);
}
