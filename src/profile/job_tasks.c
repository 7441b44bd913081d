#include "profile/job_tasks.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/job_shares.h"
#include "result/folder.h"
#include "result/participant.h"

#define LONGEST_LAUNCH (3 * SECOND)
#define POLL_PERIOD (20 * MILLISECOND)

/* Tasks that share a list of recordings: those of one host, or all. */
struct crew {
    size_t size, own_place; /* the place is SIZE_MAX if this task is not in it */
    u32_vector parts;
};

/* The entries are like "12@host". With disks of their own, hosts see only their own tasks. */
static string_vector wait_for_tasks(const char *present, size_t count)
{
    for (uint64_t deadline = clock_now() + LONGEST_LAUNCH;; usleep(POLL_PERIOD / MICROSECOND)) {
        string_vector tasks = folder_list(present);
        if (tasks.count >= count || clock_now() >= deadline)
            return tasks;
        string_vector_deinit(&tasks);
    }
}

static void take_slice(u32_vector *own, struct crew *crew)
{
    size_t count = crew->parts.count;
    if (crew->own_place < crew->size)
        for (size_t i = count * crew->own_place / crew->size;
             i < count * (crew->own_place + 1) / crew->size; i++)
            vector_push(own, crew->parts.items[i]);
    vector_deinit(&crew->parts);
}

/* A recording goes to a task on its own host if there is one: its binaries may be only there. */
static u32_vector choose_parts(const struct job *job, const string_vector *tasks, const char *self)
{
    CLEANUP(intern_table_deinit) struct intern_table hosts = {};
    const char *own_host = strchr(self, '@') + 1;
    struct crew local = {.own_place = SIZE_MAX}, all = {.own_place = SIZE_MAX};
    vector_for (task, tasks) {
        const char *host = strchr(*task, '@') ? strchr(*task, '@') + 1 : "";
        intern_string(&hosts, host);
        if (equal(*task, self)) {
            local.own_place = local.size;
            all.own_place = all.size;
        }
        local.size += equal(host, own_host);
        all.size++;
    }
    for (uint32_t i = 0; i < job->parts.count; i++) {
        const char *host = job->parts.items[i].facts.host;
        if (equal(host, own_host))
            vector_push(&local.parts, i);
        else if (!intern_has(&hosts, host))
            vector_push(&all.parts, i);
    }
    u32_vector own = {};
    take_slice(&own, &local);
    take_slice(&own, &all);
    return own;
}

static struct error *sign(const char *folder, const char *self)
{
    AUTO_FREE char *path = path_within(folder, self);
    return folder_make(path, 0777);
}

static struct error *make_share(const char *result, const string_vector *tasks, const char *self,
                                const struct finalize_options *options)
{
    AUTO_VECTOR u32_vector recordings = result_recordings(result);
    CLEANUP(job_deinit) struct job job;
    TRY(job_init(&job, result, &recordings));
    AUTO_VECTOR u32_vector parts = choose_parts(&job, tasks, self);
    return parts.count ? share_make(&job, &parts, TASK_SHARE_PREFIX, true, *options) : nullptr;
}

struct error *do_task_share(const char *result, const struct rank_place *place,
                            const struct finalize_options *options, bool *is_last)
{
    *is_last = false;
    AUTO_FREE char *work = result_path(result, RESULT_WORK), *host = own_host_name();
    AUTO_FREE char *folder = string_format("%s/finalize-%s", work, place->job);
    AUTO_FREE char *present = path_within(folder, "present"), *busy = path_within(folder, "busy");
    AUTO_FREE char *self = string_format("%u%s", place->rank, host);
    TRY(sign(busy, self) ?: sign(present, self));
    CLEANUP(string_vector_deinit) string_vector tasks = wait_for_tasks(present, place->count);
    struct error *error = make_share(result, &tasks, self, options);

    AUTO_FREE char *entry = path_within(busy, self);
    rmdir(entry);
    *is_last = rmdir(busy) == 0;
    if (*is_last) {
        folder_remove(folder);
        rmdir(work);
    }
    return error;
}
