#include "profile/job.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"
#include "profile/job_clocks.h"
#include "result/folder.h"

bool is_job(const char *result, const u32_vector *recordings)
{
    if (recordings->count != 1 || recordings->items[0])
        return recordings->count;
    CLEANUP(recording_deinit) struct recording head;
    return !failed(result_read_head(result, 0, &head)) && *head.facts.job;
}

static struct error *add_part(struct job *job, uint32_t rank)
{
    AUTO_FREE char *path = result_recording_path(job->result, rank);
    struct stat status = {};
    stat(path, &status);
    CLEANUP(recording_deinit) struct recording head;
    TRY(result_read_head(job->result, rank, &head));
    struct job_part part = {rank, (uint64_t)status.st_size, head.facts, 0};
    for (size_t i = 0; i < fact_field_count; i++) {
        const char **text = (const char **)((char *)&part.facts + fact_fields[i].offset);
        if (!fact_fields[i].is_number)
            *text = arena_string(&job->strings, *text);
    }
    vector_push(&job->parts, part);
    return nullptr;
}

/* Copying can put two jobs in one folder. The one with more ranks there is taken. */
static void leave_out_other_jobs(struct job *job)
{
    CLEANUP(intern_table_deinit) struct intern_table jobs = {};
    AUTO_FREE uint32_t *votes = allocate(job->parts.count, sizeof *votes);
    uint32_t chosen = 0;
    vector_for (part, &job->parts) {
        uint32_t id = intern_string(&jobs, part->facts.job);
        chosen = ++votes[id] > votes[chosen] ? id : chosen;
    }
    size_t kept = 0;
    vector_for (part, &job->parts) {
        if (intern_string(&jobs, part->facts.job) == chosen)
            job->parts.items[kept++] = *part;
        else
            vector_push(&job->left_out, {.rank = part->rank, .state = PART_OF_OTHER_JOB});
    }
    job->parts.count = kept;
}

struct error *job_init(struct job *job, const char *result, const u32_vector *recordings)
{
    *job = (struct job){.result = result};
    struct error *first = nullptr;
    vector_for (rank, recordings) {
        struct error *error = add_part(job, *rank);
        if (error)
            vector_push(&job->left_out, {.rank = *rank, .state = PART_UNREADABLE});
        error_keep_first(&first, error);
    }
    if (!job->parts.count)
        return first ?: error_new("%s has no recording.", result);
    error_destroy(first);
    leave_out_other_jobs(job);
    uint64_t count = MIN(job->parts.items[0].facts.rank_count, MOST_RANKS);
    job->description.rank_count = MAX(count, vector_last(&job->parts).rank + 1);
    align_clocks(job);
    return nullptr;
}

void job_deinit(struct job *job)
{
    vector_deinit(&job->parts);
    vector_deinit(&job->left_out);
    arena_deinit(&job->strings);
}
