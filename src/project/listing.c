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

static struct error *read_outline(struct listed_result *result, bool *has_names)
{
    if (result->is_archive) {
        AUTO_BUFFER struct buffer recording = {0};
        TRY(peek_into_archive(result->path, &recording, has_names));
        return recording_init_outline(&result->outline, buffer_bytes(&recording), result->path);
    }
    *has_names = has_part(result->path, RESULT_NAMES);
    AUTO_FREE char *path = result_path(result->path, RESULT_RECORDING);
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    TRY(mapped_file_init(&file, path));
    return recording_init_outline(&result->outline, file.bytes, path);
}

static enum run_status run_status_of(const struct listed_result *result)
{
    const struct recording *outline = &result->outline;
    if (outline->has_end)
        return RUN_COMPLETE;
    /* An archive does not grow, whatever its collector is doing. */
    return !result->is_archive && collector_is_running(&outline->facts, outline->progress.time)
               ? RUN_RUNNING
               : RUN_INTERRUPTED;
}

static void examine(struct listed_result *result)
{
    bool has_names = false;
    result->is_archive = !is_folder(result->path);
    result->size = result_size(result->path);
    result->problem = read_outline(result, &has_names);
    if (result->problem) {
        result->status = result->outline.is_newer_format     ? "newer format"
                         : result->problem->number == EACCES ? "unreadable"
                                                             : "damaged";
        return;
    }
    enum run_status status = run_status_of(result);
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
    *listing = (struct listing){0};
    if (access(folder, R_OK) != 0)
        return error_from_errno("cannot list %s", folder);
    if (!is_folder(folder) || is_result(folder)) {
        listed_result_init(vector_extend(listing, 1), folder);
        return NULL;
    }
    CLEANUP(string_vector_deinit) string_vector names = folder_list(folder);
    vector_for (name, &names) {
        AUTO_FREE char *path = path_within(folder, *name);
        if (belongs_in_listing(path))
            vector_push(listing, {.path = TAKE(path)});
    }
    parallel_for(listing->count, examine_one, listing);
    return NULL;
}

void listing_deinit(struct listing *listing)
{
    vector_for (result, listing)
        listed_result_deinit(result);
    vector_deinit(listing);
}
