#include "cli/rank.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/collection.h"
#include "cli/console.h"
#include "result/folder.h"

static struct participant self;

/* What many ranks have to say is said once. */
static void notify(const char *message)
{
    if (!participant_is_first_to_say(&self, message))
        return;
    AUTO_FREE char *line = string_format("rank %u: %s\n", self.place.rank, message);
    AUTO_FREE char *path = result_path(self.result, RESULT_LOG);
    AUTO_CLOSE int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    (void)!file_write_all(log, bytes_of(line));
    line[strlen(line) - 1] = '\0';
    warn(line);
}

static void show_no_status(const struct collect_status *)
{
}

struct error *rank_begin(const struct rank_place *place, struct collect_request *request)
{
    struct error *error =
        participant_init(&self, place, request->result_pattern, request->analysis_code);
    if (error) {
        participant_deinit(&self);
        return error;
    }
    request->participant = &self;
    request->claimed_result = self.result;
    request->notify = notify;
    request->show_status = show_no_status;
    /* If a rank fails, the launcher may kill the one that would have told this at the end. */
    AUTO_FREE char *quoted = quoted_path(self.result);
    say("collecting the job into %s", quoted);
    return nullptr;
}

/* This host's ranks have all ended, so the CPUs that the launcher kept for them are free. */
static void use_all_cpus(void)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
}

static void say_what_is_there(size_t present)
{
    AUTO_FREE char *result = quoted_path(self.result), *host = own_host_name();
    if (present < self.place.count)
        say("%s on %s has %zu of the job's %u ranks.\n"
            "If the others wrote to their hosts' own disks, copy those folders into this one.\n"
            "Read it: dwell report summary -r %s",
            result, host + 1, present, self.place.count, result);
    else
        say("%s has %zu rank%s. Read it: dwell report summary -r %s", result, present,
            plural(present), result);
}

static void finish(const struct command_line *line, const struct rank_duties *duties)
{
    AUTO_VECTOR u32_vector ranks = {};
    if (!participant_leave(&self, &ranks))
        return;
    console_speak_for_job();
    use_all_cpus();
    if (duties && ranks.count != self.place.count)
        duties->finish_host(line, self.result, &ranks);
    if (!participant_close_host(&self))
        return;
    AUTO_VECTOR u32_vector present = result_recordings(self.result);
    bool is_whole = present.count >= self.place.count;
    bool leads = present.count && !present.items[0] && ranks.count == self.place.count_on_host;
    if (!duties || !duties->finish_job(line, self.result, is_whole || leads))
        say_what_is_there(present.count);
}

void rank_end(const struct command_line *line, bool has_run, const struct rank_duties *duties)
{
    if (has_run)
        finish(line, duties);
    else
        participant_withdraw(&self);
    participant_deinit(&self);
}
