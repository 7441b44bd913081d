/*
 * synthesize FROM TO SAMPLES THREADS [STACKS]: makes a result of any size from a real one. It has
 * the same stacks, in the same proportions, spread over that many threads. With STACKS, it has that
 * many made-up stacks instead, each a few calls below a real one or an earlier one.
 */
#include <stdio.h>

#include "base/file.h"
#include "result/folder.h"
#include "result/recorder.h"
#include "result/recording.h"

#define SAMPLES_PER_CHUNK 100000

static void copy_definitions(struct recorder *out, const struct recording *from, uint32_t threads)
{
    recorder_add_facts(out, &from->facts);
    for (uint32_t i = 0; i < from->modules.count; i++)
        recorder_add_module(out, i, &from->modules.items[i]);
    vector_for (location, &from->locations) {
        uint32_t id = recorder_add_location(out, location->module, location->address);
        if (location->label)
            recorder_add_label(out, id, location->label);
    }
    for (size_t i = FIRST_NODE; i < from->nodes.count; i++)
        recorder_add_node(out, from->nodes.items[i].parent, from->nodes.items[i].location);
    recorder_add_process(out, 0, from->processes.items);
    for (uint32_t i = 0; i < threads; i++)
        recorder_add_thread(out, i,
                            &(struct thread_record){.tid = 1000 + i, .task = i, .name = "worker"});
}

static u32_vector invent_stacks(struct recorder *out, const struct recording *from, size_t count,
                                unsigned short seed[3])
{
    u32_vector stacks = {};
    while (stacks.count < count) {
        uint32_t node = stacks.count && nrand48(seed) % 2
                            ? stacks.items[(size_t)nrand48(seed) % stacks.count]
                            : from->samples.items[(size_t)nrand48(seed) % from->samples.count].node;
        for (long calls = 1 + nrand48(seed) % 3; calls; calls--)
            node = recorder_add_node(out, node,
                                     (uint32_t)((size_t)nrand48(seed) % from->locations.count));
        vector_push(&stacks, node);
    }
    return stacks;
}

/* Each stack is drawn once. After that, the first hundredth of them gets a third of the time. */
static uint32_t draw_stack(const u32_vector *stacks, uint64_t sample, unsigned short seed[3])
{
    double chance = erand48(seed), square = chance * chance;
    return stacks
        ->items[sample < stacks->count ? sample
                                       : (size_t)(square * square * (double)stacks->count)];
}

static struct error *synthesize(char **arguments)
{
    AUTO_FREE char *source = result_path(arguments[1], RESULT_RECORDING), *result = nullptr;
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    TRY(mapped_file_init(&file, source));
    CLEANUP(recording_deinit) struct recording from = {};
    TRY(recording_init(&from, file.bytes, source));
    uint64_t samples = strtoull(arguments[3], nullptr, 10);
    uint32_t threads = (uint32_t)strtoul(arguments[4], nullptr, 10);
    if (!threads || !from.samples.count)
        return error_new("there must be threads, and samples to draw from.");

    TRY(result_create(arguments[2], "", &result, &(bool){false}));
    AUTO_FREE char *path = result_path(result, RESULT_RECORDING);
    CLEANUP(recorder_deinit) struct recorder out = {};
    TRY(recorder_init(&out, path));
    copy_definitions(&out, &from, threads);
    struct progress_record progress = {};
    unsigned short seed[3] = {};
    AUTO_VECTOR u32_vector stacks =
        invent_stacks(&out, &from, strtoull(arguments[5] ?: "0", nullptr, 10), seed);
    for (uint64_t i = 1; i <= samples; i++) {
        progress.time = i * from.facts.interval / threads;
        size_t drawn = (size_t)nrand48(seed) % from.samples.count;
        recorder_add_sample(&out, progress.time, (uint32_t)(i % threads),
                            stacks.count ? draw_stack(&stacks, i - 1, seed)
                                         : from.samples.items[drawn].node);
        if (i % SAMPLES_PER_CHUNK == 0)
            TRY(recorder_flush(&out, &progress, nullptr));
    }
    return recorder_flush(&out, &progress, &(struct end_record){});
}

int main(int count, char **arguments)
{
    struct error *error = count == 5 || count == 6
                              ? synthesize(arguments)
                              : error_new("usage: synthesize FROM TO SAMPLES THREADS [STACKS]");
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return failed(error);
}
