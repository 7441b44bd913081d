#include "profile/job_shares.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/text.h"
#include "profile/cache.h"
#include "profile/job_build.h"
#include "profile/stored_file.h"
#include "result/folder.h"

/* Says which recordings the share's cache is of. Like that, it is private to one version. */
#define SHARE_CONTENTS "cache.parts"

static struct buffer describe_parts(const struct job *job, const u32_vector *parts)
{
    struct buffer out = {};
    vector_for (index, parts) {
        const struct job_part *part = &job->parts.items[*index];
        buffer_varints(&out, (uint64_t[]){part->rank, part->size, part->delay}, 3);
    }
    return out;
}

static struct error *save_merged(const struct job *job, const u32_vector *parts,
                                 struct stored_names *names, const char *share)
{
    struct merger merger = {};
    struct error *error = job_merge(job, parts, names, &merger);
    CLEANUP(profile_deinit) struct profile profile;
    merger_finish(&merger, &profile);
    TRY(error);
    vector_for (part, &profile.parts)
        if (part->state == PART_RUNNING)
            return nullptr;
    profile.run.job = job->description;
    AUTO_BUFFER struct buffer description = describe_parts(job, parts);
    struct bytes contents = buffer_bytes(&description);
    profile_cache_save(&profile, share, profile_cache_key(share, contents));
    AUTO_FREE char *path = result_path(share, SHARE_CONTENTS);
    return file_replace(path, &contents, 1, 0666);
}

static struct error *fill_share(const struct job *job, const u32_vector *parts, bool merges,
                                const struct finalize_options *options)
{
    TRY(folder_make(options->share, 0777));
    CLEANUP(stored_names_deinit) struct stored_names names = {};
    if (merges)
        TRY(stored_names_load(&names, job->result));
    struct error *unsaved = nullptr;
    TRY(job_finalize(job, parts, options, &names, &unsaved) ?: unsaved);
    return merges ? save_merged(job, parts, &names, options->share) : nullptr;
}

struct error *share_make(const struct job *job, const u32_vector *parts, const char *name,
                         bool merges, struct finalize_options options)
{
    AUTO_FREE char *part =
        string_format(RESULT_SHARES "/%s%u-%" PRIx64, name, job->parts.items[parts->items[0]].rank,
                      clock_read(CLOCK_REALTIME));
    AUTO_FREE char *path = result_path(job->result, part), *draft = file_draft_path(path);
    options.share = draft;
    struct error *error = fill_share(job, parts, merges, &options);
    if (!error && rename(draft, path) != 0)
        error = error_from_errno("cannot write %s", path);
    folder_remove(draft);
    return error;
}

void task_shares_remove(const char *result, bool keeps_names)
{
    CLEANUP(string_vector_deinit) string_vector paths = stored_shares(result);
    vector_for (path, &paths) {
        AUTO_FREE char *cache = result_path(*path, RESULT_CACHE);
        AUTO_FREE char *contents = result_path(*path, SHARE_CONTENTS);
        unlink(contents);
        unlink(cache);
        if (!keeps_names && starts_with(path_name(*path), TASK_SHARE_PREFIX))
            folder_remove(*path);
    }
    AUTO_FREE char *folder = result_path(result, RESULT_SHARES);
    rmdir(folder);
}

static void set_covered(struct merged_shares *shares, const u32_vector *parts, bool is_covered)
{
    vector_for (index, parts)
        shares->covers[*index] = is_covered;
}

static void consider(struct merged_shares *shares, const struct job *job, const char *share)
{
    AUTO_FREE char *path = result_path(share, SHARE_CONTENTS);
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    if (failed(mapped_file_init(&file, path)))
        return;
    AUTO_VECTOR u32_vector parts = {};
    for (struct cursor in = cursor_over(file.bytes); cursor_remaining(&in);) {
        uint64_t rank = cursor_varint(&in), size = cursor_varint(&in), delay = cursor_varint(&in);
        size_t before = vector_count_up_to(&job->parts, rank, rank);
        const struct job_part *part = &job->parts.items[before ? before - 1 : 0];
        if (part->rank != rank || part->size != size || part->delay != delay ||
            shares->covers[before - 1])
            return;
        vector_push(&parts, (uint32_t)before - 1);
    }
    set_covered(shares, &parts, true);
    vector_push(&shares->list, {string_copy(share), parts});
    parts.items = nullptr;
}

void merged_shares_init(struct merged_shares *shares, const struct job *job)
{
    *shares = (struct merged_shares){.covers = allocate(job->parts.count, sizeof(bool))};
    CLEANUP(string_vector_deinit) string_vector paths = stored_shares(job->result);
    vector_for (path, &paths)
        consider(shares, job, *path);
}

static bool load_merged(const struct merged_share *share, const struct job *job,
                        const struct stored_names *names, struct profile *profile)
{
    CLEANUP(stored_names_deinit) struct stored_names own = {};
    AUTO_BUFFER struct buffer description = describe_parts(job, &share->parts);
    return !failed(stored_names_load(&own, share->path)) && !stored_names_improve_on(names, &own) &&
           profile_cache_load(profile, share->path,
                              profile_cache_key(share->path, buffer_bytes(&description))) &&
           profile->run.job.rank_count == job->description.rank_count;
}

void merged_shares_add(struct merged_shares *shares, const struct job *job,
                       const struct stored_names *names, struct merger *merger)
{
    vector_for (share, &shares->list) {
        CLEANUP(profile_deinit) struct profile profile = {};
        if (load_merged(share, job, names, &profile))
            merger_add(merger, &profile, 0);
        else
            set_covered(shares, &share->parts, false);
    }
}

void merged_shares_deinit(struct merged_shares *shares)
{
    vector_for (share, &shares->list) {
        free(share->path);
        vector_deinit(&share->parts);
    }
    vector_deinit(&shares->list);
    free(shares->covers);
}
