#include "project/listing.h"

#include <errno.h>

#include "base/parallel.h"
#include "base/text.h"
#include "profile/profile.h"
#include "project/unpack.h"
#include "result/folder.h"
#include "result/liveness.h"

static bool has_part(const char *result, const char *part)
{
    AUTO_FREE char *path = result_path(result, part);
    return access(path, F_OK) == 0;
}

/* A job is listed as its first rank, with the totals of all. */
struct tally {
    struct listed_result *result;
    size_t read, ended, running;
    uint64_t cpu_time;
};

static void add_outline(void *context, struct bytes file)
{
    struct tally *tally = context;
    struct listed_result *result = tally->result;
    CLEANUP(recording_deinit) struct recording other = {};
    struct recording *own = tally->read ? &other : &result->outline;
    struct error *error = recording_init_outline(own, file, result->path);
    if (error) {
        error_keep_first(&result->problem, error);
        return;
    }
    tally->read++;
    tally->ended += own->has_end;
    /* An archive does not grow, whatever its collector is doing. */
    tally->running += !own->has_end && !result->is_archive &&
                      collector_is_running(&own->facts, own->progress.time);
    tally->cpu_time += MAX(own->progress.cpu_time, own->end.charged_time);
    result->outline.sample_count += other.sample_count;
    result->outline.damaged_bytes += other.damaged_bytes;
    result->outline.progress.time = MAX(result->outline.progress.time, other.progress.time);
}

static void read_outlines(struct tally *tally, bool *has_names)
{
    struct listed_result *result = tally->result;
    if (result->is_archive) {
        struct error *error = peek_into_archive(result->path, add_outline, tally, has_names);
        tally->read = error ? 0 : tally->read;
        error_keep_first(&result->problem, error);
        return;
    }
    *has_names = has_part(result->path, RESULT_NAMES);
    AUTO_VECTOR u32_vector numbers = result_recordings(result->path);
    if (!numbers.count)
        vector_push(&numbers, 0);
    vector_for (number, &numbers) {
        AUTO_FREE char *path = result_recording_path(result->path, *number);
        CLEANUP(mapped_file_deinit) struct mapped_file file;
        struct error *error = mapped_file_init(&file, path);
        if (!error)
            add_outline(tally, file.bytes);
        error_keep_first(&result->problem, error);
    }
}

static void examine(struct listed_result *result)
{
    bool has_names = false;
    result->is_archive = !is_folder(result->path);
    result->size = result_size(result->path);
    struct tally tally = {.result = result};
    read_outlines(&tally, &has_names);
    if (!tally.read && result->problem) {
        result->status = result->outline.is_newer_format     ? "newer format"
                         : result->problem->number == EACCES ? "unreadable"
                                                             : "damaged";
        return;
    }
    error_destroy(TAKE(result->problem));
    result->outline.progress.cpu_time = tally.cpu_time;
    enum run_status status = tally.running ? RUN_RUNNING
                             : tally.ended >= MAX(tally.read, result->outline.facts.rank_count)
                                 ? RUN_COMPLETE
                                 : RUN_INTERRUPTED;
    result->status = result->outline.damaged_bytes ? "damaged" : run_status_name(status);
    /* With no samples, there is nothing to name. */
    result->is_finalized = status != RUN_RUNNING && (has_names || !result->outline.sample_count);
}

void listed_result_init(struct listed_result *result, const char *path)
{
    *result = (struct listed_result){.path = string_copy(path)};
    examine(result);
}

void listed_result_deinit(struct listed_result *result)
{
    free(result->path);
    error_destroy(result->problem);
    recording_deinit(&result->outline);
}

/* A result that has lost its recording is still known by what finalize left. */
static bool belongs_in_listing(const char *path)
{
    if (!is_folder(path))
        return ends_with(path, ARCHIVE_EXTENSION);
    return is_result(path) || (has_part(path, RESULT_NAMES) && has_part(path, RESULT_CODE));
}

static void examine_one(void *listing, size_t index)
{
    examine(&((struct listing *)listing)->items[index]);
}

struct error *listing_init(struct listing *listing, const char *folder)
{
    *listing = (struct listing){};
    if (access(folder, R_OK) != 0)
        return error_from_errno("cannot list %s", folder);
    if (!is_folder(folder) || is_result(folder)) {
        listed_result_init(vector_extend(listing, 1), folder);
        return nullptr;
    }
    CLEANUP(string_vector_deinit) string_vector names = folder_list(folder);
    vector_for (name, &names) {
        AUTO_FREE char *path = path_within(folder, *name);
        if (belongs_in_listing(path))
            vector_push(listing, {.path = TAKE(path)});
    }
    parallel_for(listing->count, examine_one, listing);
    return nullptr;
}

void listing_deinit(struct listing *listing)
{
    vector_for (result, listing)
        listed_result_deinit(result);
    vector_deinit(listing);
}
