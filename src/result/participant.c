#include "result/participant.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <sys/timex.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "result/folder.h"
#include "result/liveness.h"

#define HOSTS RESULT_WORK "/hosts"
#define SAID RESULT_WORK "/said"
#define ENDED_MARK ".ended"
/* MPI_Init waits for all ranks, so only a brief program that is not MPI has latecomers. */
#define LONGEST_LAUNCH (2 * SECOND)
#define POLL_PERIOD (20 * MILLISECOND)
#define MOST_ENROLMENTS 8
#define CLOCK_PROBES 3
/* Files get the time of the kernel's last tick. */
#define SLOWEST_TICK (10 * MILLISECOND)

char *own_host_name(void)
{
    struct utsname names;
    uname(&names);
    for (char *slash; (slash = strchr(names.nodename, '/'));)
        *slash = '_';
    return string_format("@%s", names.nodename);
}

static char *job_part(const struct participant *participant)
{
    return string_format(RESULT_DATA "/" RESULT_JOB_PREFIX "%s", participant->place.job);
}

static bool make_file(const char *path)
{
    AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor >= 0;
}

/* A job may collect several times, so a result that has this rank already is an earlier one. */
static bool is_awaited_in(const char *result, void *context)
{
    const struct participant *participant = context;
    AUTO_FREE char *part = job_part(participant), *mark = result_path(result, part);
    AUTO_FREE char *data = result_path(result, RESULT_DATA);
    AUTO_FREE char *recording = result_recording_path(result, participant->place.rank);
    /* Opening a folder makes an NFS client forget that a name in it was absent. */
    AUTO_CLOSE int folder = open(data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && access(mark, F_OK) == 0 && access(recording, F_OK) != 0;
}

static bool has_only_drafts(const char *result)
{
    CLEANUP(string_vector_deinit) string_vector names = folder_list(result);
    vector_for (name, &names)
        if (!starts_with(*name, RESULT_DATA ".") || !ends_with(*name, ".tmp"))
            return false;
    return true;
}

/* The data folder appears with the job's mark in it, so it is never seen without an owner. */
static struct error *claim(const char *result, [[maybe_unused]] bool may_exist, void *context)
{
    struct participant *participant = context;
    /* It may always exist: another rank may have just made it. */
    if (mkdir(result, 0777) != 0 && errno != EEXIST)
        return result_cannot_create(result);
    if (is_folder(result) && has_only_drafts(result)) {
        AUTO_FREE char *data = result_path(result, RESULT_DATA), *draft = file_draft_path(data);
        AUTO_FREE char *part = job_part(participant), *mark = result_path(draft, path_name(part));
        AUTO_FREE char *name =
            string_format("%" PRIx64 "-%x", clock_read(CLOCK_REALTIME), participant->place.rank);
        if (mkdir(draft, 0777) != 0)
            return result_cannot_create(result);
        struct error *error = file_replace(mark, (struct bytes[]){bytes_of(name)}, 1, 0666);
        if (!error)
            rename(draft, data);
        folder_remove(draft);
        TRY(error);
    }
    return is_awaited_in(result, participant) ? nullptr : result_exists_already(result);
}

/* Others, such as Lustre and GPFS, stamp a file by the clock of the host that writes it. */
static bool has_one_clock(int descriptor)
{
    static const unsigned long kinds[] = {NFS_SUPER_MAGIC, EXT4_SUPER_MAGIC,
                                          XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                          TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};
    struct statfs system;
    for (size_t i = 0; i < COUNT_OF(kinds) && fstatfs(descriptor, &system) == 0; i++)
        if ((unsigned long)system.f_type == kinds[i])
            return true;
    return false;
}

/* The file is stamped at some moment between two readings of our own clock. */
static void compare_clocks(struct participant *participant, const char *path)
{
    AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    for (int i = 0; descriptor >= 0 && i < CLOCK_PROBES && has_one_clock(descriptor); i++) {
        struct stat status;
        uint64_t before = clock_read(CLOCK_REALTIME);
        if (futimens(descriptor, nullptr) != 0 || fstat(descriptor, &status) != 0)
            return;
        uint64_t span = subtract_or_zero(clock_read(CLOCK_REALTIME), before);
        uint64_t grain = status.st_ctim.tv_nsec ? SLOWEST_TICK : SECOND;
        if (participant->clock_error && participant->clock_error <= (span + grain) / 2)
            continue;
        participant->clock_error = (span + grain) / 2;
        participant->clock_offset =
            (int64_t)(from_timespec(status.st_ctim) + grain / 2 - (before + span / 2));
    }
}

static char *own_entry(const struct participant *participant)
{
    return string_format("%s/%u", participant->roll, participant->place.rank);
}

/* Earlier ranks may be ending, and taking the folders away. */
static struct error *enrol(struct participant *participant)
{
    AUTO_FREE char *host = own_host_name(), *hosts = result_path(participant->result, HOSTS);
    participant->roll = path_within(hosts, host);
    AUTO_FREE char *entry = own_entry(participant);
    for (int i = 0; i < MOST_ENROLMENTS; i++) {
        if (!failed(folder_make(participant->roll, 0777)) && make_file(entry)) {
            compare_clocks(participant, entry);
            return nullptr;
        }
        if (errno == EEXIST)
            return result_exists_already(participant->result);
    }
    return result_cannot_create(participant->result);
}

struct error *participant_init(struct participant *participant, const struct rank_place *place,
                               const char *pattern, const char *type_code)
{
    *participant = (struct participant){.place = *place, .joined = clock_now()};
    TRY(result_choose(pattern, type_code,
                      &(struct result_claimant){claim, is_awaited_in, participant},
                      &participant->result));
    AUTO_FREE char *part = job_part(participant);
    participant->clock_name = file_read_text("%s/%s", participant->result, part);
    return enrol(participant);
}

void participant_deinit(struct participant *participant)
{
    free(participant->result);
    free(participant->roll);
    free(participant->clock_name);
}

void participant_withdraw(struct participant *participant)
{
    AUTO_FREE char *entry = own_entry(participant);
    AUTO_FREE char *recording = result_recording_path(participant->result, participant->place.rank);
    unlink(recording);
    unlink(entry);
    if (rmdir(participant->roll) == 0 && participant_close_host(participant) &&
        !is_result(participant->result))
        result_abandon(participant->result, false);
}

void participant_describe(const struct participant *participant, struct run_facts *facts)
{
    facts->job = participant->place.job;
    facts->rank = participant->place.rank;
    facts->rank_count = participant->place.count;
    facts->shared_clock = participant->clock_error ? participant->clock_name : nullptr;
    facts->shared_start_date = facts->start_date + (uint64_t)participant->clock_offset;
    facts->shared_clock_error = participant->clock_error;
    struct timex kept = {};
    int state = adjtimex(&kept);
    if (state >= 0 && state != TIME_ERROR)
        facts->own_clock_error = (uint64_t)MAX(kept.maxerror, 1) * MICROSECOND;
}

bool participant_is_first_to_say(const struct participant *participant, const char *message)
{
    AUTO_FREE char *hash = content_hash(bytes_of(message));
    AUTO_FREE char *folder = result_path(participant->result, SAID),
                   *path = path_within(folder, hash);
    mkdir(folder, 0777);
    return make_file(path) || errno != EEXIST;
}

/* A rank that has not written its facts yet is just starting. */
static bool is_collecting(const char *result, uint32_t rank)
{
    CLEANUP(recording_deinit) struct recording head = {};
    return failed(result_read_head(result, rank, &head)) || collector_may_be_running(&head.facts);
}

static bool has_company(const struct participant *participant)
{
    CLEANUP(string_vector_deinit) string_vector names = folder_list(participant->roll);
    vector_for (name, &names)
        if (!ends_with(*name, ENDED_MARK) &&
            is_collecting(participant->result, (uint32_t)strtoul(*name, nullptr, 10)))
            return true;
    return !names.count; /* another has closed the roll */
}

static bool expects_latecomers(const struct participant *participant)
{
    if (clock_now() - participant->joined >= LONGEST_LAUNCH)
        return false;
    AUTO_VECTOR u32_vector present = result_recordings(participant->result);
    return present.count < participant->place.count;
}

bool participant_leave(struct participant *participant, u32_vector *host_ranks)
{
    AUTO_FREE char *entry = own_entry(participant), *ended = string_format("%s" ENDED_MARK, entry);
    rename(entry, ended);
    while (!has_company(participant) && expects_latecomers(participant))
        usleep(POLL_PERIOD / MICROSECOND);
    AUTO_FREE char *closed = string_format("%s %u", participant->roll, participant->place.rank);
    if (has_company(participant) || rename(participant->roll, closed) != 0)
        return false;
    free(participant->roll);
    participant->roll = TAKE(closed);
    CLEANUP(string_vector_deinit) string_vector names = folder_list(participant->roll);
    vector_for (name, &names)
        vector_push(host_ranks, (uint32_t)strtoul(*name, nullptr, 10));
    return true;
}

bool participant_close_host(struct participant *participant)
{
    AUTO_FREE char *hosts = result_path(participant->result, HOSTS);
    AUTO_FREE char *said = result_path(participant->result, SAID);
    AUTO_FREE char *work = result_path(participant->result, RESULT_WORK);
    folder_remove(participant->roll);
    if (rmdir(hosts) != 0)
        return false;
    folder_remove(said);
    rmdir(work);
    return true;
}
