#include "profile/open.h"

#include "base/text.h"
#include "profile/build.h"
#include "profile/cache.h"
#include "profile/events.h"
#include "profile/generated_names.h"
#include "profile/job_build.h"
#include "profile/job_shares.h"
#include "result/folder.h"
#include "result/liveness.h"

static struct error *build(struct profile *profile, const char *result, struct bytes file,
                           const char *path, const struct finalize_options *options,
                           struct error **unsaved)
{
    CLEANUP(recording_deinit) struct recording recording = {};
    TRY(recording_init(&recording, file, path));
    CLEANUP(stored_names_deinit) struct stored_names names = {};
    TRY(stored_names_load(&names, result));
    TRY(finalize(result, &recording, options, &names, unsaved));
    label_generated_code(&recording);
    profile_build(profile, &recording, &names);
    return nullptr;
}

/* A job's recordings are too many to read at each opening. They change only by changing size. */
static void describe_job_files(struct buffer *out, const char *result)
{
    AUTO_FREE char *data = result_path(result, RESULT_DATA);
    CLEANUP(string_vector_deinit) string_vector names = folder_list(data);
    vector_for (name, &names) {
        AUTO_FREE char *path = path_within(data, *name);
        struct stat status = {};
        stat(path, &status);
        buffer_string(out, *name);
        buffer_varint(out, access(path, R_OK) == 0 ? (uint64_t)status.st_size : 0);
    }
    CLEANUP(string_vector_deinit) string_vector shares = stored_shares(result);
    vector_for (share, &shares)
        if (!starts_with(path_name(*share), TASK_SHARE_PREFIX))
            buffer_string(out, path_name(*share));
}

static enum run_status status_of(const struct profile *profile)
{
    if (!profile->parts.count)
        return profile->run.has_end ? RUN_COMPLETE
               : collector_is_running(&profile->facts, profile->run.progress.time)
                   ? RUN_RUNNING
                   : RUN_INTERRUPTED;
    size_t ended = 0;
    vector_for (part, &profile->parts) {
        if (part->state == PART_RUNNING)
            return RUN_RUNNING;
        ended += part->state == PART_ENDED;
    }
    return ended == profile->run.job.rank_count ? RUN_COMPLETE : RUN_INTERRUPTED;
}

struct error *profile_open(struct profile *profile, const char *result,
                           const struct finalize_options *options, struct error **unsaved)
{
    *profile = (struct profile){};
    *unsaved = nullptr;
    AUTO_VECTOR u32_vector recordings = result_recordings(result);
    bool has_ranks = is_job(result, &recordings);
    AUTO_FREE char *path = result_path(result, RESULT_RECORDING);
    CLEANUP(mapped_file_deinit) struct mapped_file file = {};
    AUTO_BUFFER struct buffer job_files = {};
    if (has_ranks)
        describe_job_files(&job_files, result);
    else
        TRY(mapped_file_init(&file, path));
    struct bytes source = has_ranks ? buffer_bytes(&job_files) : file.bytes;
    bool is_cached = options->scope == FINALIZE_NEW && !options->ignores_cache &&
                     profile_cache_load(profile, result, profile_cache_key(result, source));
    if (!is_cached)
        TRY(has_ranks ? job_build(profile, result, &recordings, options, unsaved)
                      : build(profile, result, file.bytes, path, options, unsaved));

    profile->result = string_copy(result);
    profile_read_facts(profile);
    profile->status = status_of(profile);
    if (!is_cached && !*unsaved && profile->status != RUN_RUNNING)
        profile_cache_save(profile, result, profile_cache_key(result, source));
    profile_choose_measure(profile);
    return nullptr;
}
