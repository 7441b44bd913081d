#include "profile/job_build.h"

#include "base/parallel.h"
#include "base/text.h"
#include "profile/build.h"
#include "profile/generated_names.h"
#include "profile/job_shares.h"
#include "result/folder.h"
#include "result/liveness.h"

/* Recordings are read on several threads, and what each gives is taken in order. */
struct pass {
    const struct job *job;
    const u32_vector *parts;
    pthread_mutex_t lock;
    pthread_cond_t has_moved;
    size_t turn;
    struct error *error;

    struct recording wanted; /* has only modules, and distinct locations */
    struct intern_table module_keys;
    VECTOR(struct map) addresses; /* by module */

    struct stored_names *names;
    struct merger *merger;
};

static const struct job_part *part_of(const struct pass *pass, size_t index)
{
    return &pass->job->parts.items[pass->parts->items[index]];
}

/* A recording that still grows is read up to one point, so that both passes see the same. */
static struct error *read_part(const struct pass *pass, size_t index, struct recording *recording)
{
    const struct job_part *part = part_of(pass, index);
    AUTO_FREE char *path = result_recording_path(pass->job->result, part->rank);
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    TRY(mapped_file_init(&file, path));
    return recording_init(recording,
                          (struct bytes){file.bytes.data, MIN(file.bytes.size, part->size)}, path);
}

/* Takes the error, and returns true if there has been none. */
static bool begin_turn(struct pass *pass, size_t index, struct error *error)
{
    pthread_mutex_lock(&pass->lock);
    while (pass->turn != index)
        pthread_cond_wait(&pass->has_moved, &pass->lock);
    error_keep_first(&pass->error, error);
    return !pass->error;
}

static void end_turn(struct pass *pass)
{
    pass->turn++;
    pthread_cond_broadcast(&pass->has_moved);
    pthread_mutex_unlock(&pass->lock);
}

static uint32_t want_module(struct pass *pass, struct module_record module)
{
    AUTO_FREE char *key = stored_module_key(&module);
    AUTO_FREE char *own_key = string_format("%d %s", module.kind, key);
    uint32_t id = intern_string(&pass->module_keys, own_key);
    if (id == pass->wanted.modules.count) {
        module.path = arena_string(&pass->wanted.strings, module.path);
        module.identity = arena_string(&pass->wanted.strings, module.identity);
        module.trouble = "";
        vector_push(&pass->wanted.modules, module);
        vector_extend(&pass->addresses, 1);
    }
    return id;
}

static void gather_part(void *context, size_t index)
{
    struct pass *pass = context;
    CLEANUP(recording_deinit) struct recording recording = {};
    if (begin_turn(pass, index, read_part(pass, index, &recording))) {
        AUTO_FREE uint32_t *modules = allocate_indexes(recording.modules.count);
        for (size_t i = 0; i < recording.modules.count; i++)
            modules[i] = want_module(pass, recording.modules.items[i]);
        vector_for (location, &recording.locations) {
            uint32_t module = modules[location->module];
            uint32_t *id = map_slot(&pass->addresses.items[module], location->address);
            if (*id == NONE)
                *id = vector_push(&pass->wanted.locations, {module, location->address, nullptr});
        }
    }
    end_turn(pass);
}

struct error *job_finalize(const struct job *job, const u32_vector *parts,
                           const struct finalize_options *options, struct stored_names *names,
                           struct error **unsaved)
{
    struct pass pass = {job, parts, PTHREAD_MUTEX_INITIALIZER,
                        .has_moved = PTHREAD_COND_INITIALIZER};
    parallel_for(parts->count, gather_part, &pass);
    struct error *error =
        pass.error ?: finalize(job->result, &pass.wanted, options, names, unsaved);
    vector_for (addresses, &pass.addresses)
        map_deinit(addresses);
    vector_deinit(&pass.addresses);
    intern_table_deinit(&pass.module_keys);
    recording_deinit(&pass.wanted);
    return error;
}

static void make_rank(struct profile *profile, const struct recording *recording, uint32_t rank)
{
    vector_for (process, &profile->processes)
        process->rank = rank;
    bool is_running =
        !recording->has_end && collector_is_running(&recording->facts, recording->progress.time);
    vector_push(&profile->parts, {.end_time = recording->progress.time,
                                  .rank = rank,
                                  .host = profile->processes.items[0].host,
                                  .state = recording->has_end ? PART_ENDED
                                           : is_running       ? PART_RUNNING
                                                              : PART_INTERRUPTED,
                                  .how = (uint32_t)recording->end.how,
                                  .code = (uint32_t)recording->end.code});
}

static void merge_part(void *context, size_t index)
{
    struct pass *pass = context;
    CLEANUP(recording_deinit) struct recording recording = {};
    CLEANUP(profile_deinit) struct profile profile = {};
    struct error *error = read_part(pass, index, &recording);
    if (!error) {
        label_generated_code(&recording);
        profile_build(&profile, &recording, pass->names);
        make_rank(&profile, &recording, part_of(pass, index)->rank);
    }
    uint64_t delay = part_of(pass, index)->delay + profile.run.cut_time;
    profile.run.cut_time = profile.run.cut_time ? delay : 0;
    if (begin_turn(pass, index, error))
        merger_add(pass->merger, &profile, delay);
    end_turn(pass);
}

struct error *job_merge(const struct job *job, const u32_vector *parts, struct stored_names *names,
                        struct merger *merger)
{
    struct pass pass = {job,
                        parts,
                        PTHREAD_MUTEX_INITIALIZER,
                        PTHREAD_COND_INITIALIZER,
                        .names = names,
                        .merger = merger};
    parallel_for(parts->count, merge_part, &pass);
    return pass.error;
}

static int by_rank(const void *a, const void *b)
{
    return COMPARE(((const struct profile_part *)a)->rank, ((const struct profile_part *)b)->rank);
}

static void describe_job(struct profile *profile, const struct job *job)
{
    profile->run.job = job->description;
    vector_for (part, &job->left_out)
        vector_push(&profile->parts, *part);
    vector_sort(&profile->parts, by_rank);
    for (size_t i = 0; i < fact_field_count; i++) {
        if (equal(fact_fields[i].key, "start_date"))
            profile->run.fact_values[i] = job->start_date + profile->run.cut_time;
        else if (equal(fact_fields[i].key, "cpu_count"))
            profile->run.fact_values[i] = job->cpu_count;
    }
}

static u32_vector parts_outside(const struct job *job, const struct merged_shares *shares)
{
    u32_vector parts = {};
    for (uint32_t i = 0; i < job->parts.count; i++)
        if (!shares || !shares->covers[i])
            vector_push(&parts, i);
    return parts;
}

static struct error *finalize_and_merge(const struct job *job, struct merger *merger,
                                        const struct finalize_options *options,
                                        struct error **unsaved)
{
    CLEANUP(merged_shares_deinit) struct merged_shares shares;
    merged_shares_init(&shares, job);
    CLEANUP(stored_names_deinit) struct stored_names names = {};
    TRY(stored_names_load(&names, job->result));
    bool trusts_shares = options->scope == FINALIZE_NEW && !names.is_damaged;
    AUTO_VECTOR u32_vector unnamed = parts_outside(job, trusts_shares ? &shares : nullptr);
    TRY(job_finalize(job, &unnamed, options, &names, unsaved));
    merged_shares_add(&shares, job, &names, merger);
    AUTO_VECTOR u32_vector rest = parts_outside(job, &shares);
    return job_merge(job, &rest, &names, merger);
}

struct error *job_build(struct profile *profile, const char *result, const u32_vector *recordings,
                        const struct finalize_options *options, struct error **unsaved)
{
    CLEANUP(job_deinit) struct job job;
    TRY(job_init(&job, result, recordings));
    struct merger merger = {};
    struct error *error = finalize_and_merge(&job, &merger, options, unsaved);
    merger_drop_cut_time(&merger);
    merger_finish(&merger, profile);
    describe_job(profile, &job);
    return error;
}
