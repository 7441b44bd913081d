#include "remote/host.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/utsname.h>

#include "agent/wire.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "collect/control.h"
#include "collect/program.h"
#include "remote/receiver.h"
#include "remote/target.h"
#include "result/folder.h"

#define COLLECTOR_FILE "dwell-collect"
#define CHECK_PERIOD (2 * MILLISECOND)
#define LARGEST_BACKLOG (64 * MIB)

struct host {
    const struct remote_request *remote;
    const struct collect_request *request;
    struct collect_outcome *outcome;
    struct link link;
    struct receiver receiver;
    struct fetcher fetcher;
    int signals, listener;
    int asker; /* the connection that waits for the target's answer */
    struct error *refusal;
    bool write_failed, has_outcome, wants_no_more, is_done;
};

struct target_file {
    char *name;
    struct mapped_file file;
};

typedef VECTOR(struct target_file) target_files;

static void target_files_deinit(target_files *files)
{
    vector_for (each, files) {
        free(each->name);
        mapped_file_deinit(&each->file);
    }
    vector_deinit(files);
}

static void add_target_files(target_files *files, const char *folder, bool *has_collector)
{
    CLEANUP(string_vector_deinit) string_vector names = folder_list(folder);
    vector_for (name, &names) {
        AUTO_FREE char *path = path_within(folder, *name);
        struct mapped_file file;
        bool is_wanted = equal(*name, COLLECTOR_FILE) ||
                         (starts_with(*name, AGENT_FILE_PREFIX) && ends_with(*name, ".so"));
        vector_for (known, files)
            is_wanted &= !equal(known->name, *name);
        if (is_wanted && !failed(mapped_file_init(&file, path))) {
            *has_collector |= equal(*name, COLLECTOR_FILE);
            vector_push(files, {string_copy(*name), file});
        }
    }
}

/* Our own kind's files lie beside us, and another kind's in a folder with its name. */
static struct error *find_target_files(const struct ssh *ssh, target_files *files)
{
    if (!equal(ssh->system, "Linux") ||
        (!equal(ssh->machine, "x86_64") && !equal(ssh->machine, "aarch64")))
        return error_new("%s runs %s on %s.\nDwell collects on Linux, on x86_64 and aarch64.",
                         ssh->destination, ssh->system, ssh->machine);
    struct utsname own;
    uname(&own);
    const char *kind = equal(own.machine, ssh->machine) ? "" : ssh->machine;
    AUTO_FREE char *program = realpath("/proc/self/exe", nullptr),
                   *folder = path_folder(program ?: "");
    AUTO_FREE char *beside = string_format("%s/%s", folder, kind);
    AUTO_FREE char *installed = string_format("%s/../lib/dwell/%s", folder, kind);
    bool has_collector = false;
    add_target_files(files, beside, &has_collector);
    add_target_files(files, installed, &has_collector);
    if (has_collector)
        return nullptr;
    return error_new("%s needs " COLLECTOR_FILE " for %s, which is not in %s\n"
                     "In Dwell's source, run: make%s",
                     ssh->destination, ssh->machine, beside, *kind ? " cross" : "");
}

static struct error *start_collector(struct ssh *ssh, const struct remote_request *remote,
                                     struct buffer *start)
{
    CLEANUP(target_files_deinit) target_files files = {};
    TRY(find_target_files(ssh, &files));
    AUTO_BUFFER struct buffer hashes = {};
    vector_for (each, &files) {
        AUTO_FREE char *hash = content_hash(each->file.bytes);
        buffer_text(&hashes, hash);
    }
    AUTO_FREE char *folder = content_hash(buffer_bytes(&hashes));
    vector_for (each, &files) {
        AUTO_FREE char *part = path_within(folder, each->name);
        TRY(ssh_install(ssh, part, each->file.bytes));
    }

    buffer_string(start, remote->temporary_folder ?: "");
    if (remote->unwind_tables.size) {
        AUTO_FREE char *tables_hash = content_hash(remote->unwind_tables);
        AUTO_FREE char *tables = string_format("tables/%s", tables_hash);
        TRY(ssh_install(ssh, tables, remote->unwind_tables));
        buffer_format(start, "--unwind-tables=%s/%s%c", ssh->folder, tables, 0);
    }
    vector_for (argument, remote->arguments)
        buffer_string(start, *argument);
    AUTO_FREE char *program = path_within(folder, COLLECTOR_FILE);
    return ssh_exec(ssh, program, SERVE_ARGUMENT);
}

static void notify(const struct host *host, struct error *news)
{
    if (news)
        host->request->notify(news->message);
    error_destroy(news);
}

static void take_recording(struct host *host, struct bytes bytes)
{
    struct error *error = receiver_add(&host->receiver, bytes);
    bool is_news = error && !host->write_failed;
    host->write_failed = error;
    if (is_news)
        notify(host, error_advise(error, "The program runs on. Samples wait in memory: free some "
                                         "space now, and none are lost."));
    else
        error_destroy(error);
    notify(host, TAKE(host->receiver.limiter.trouble));
    if (recorder_backlog(&host->receiver.recorder) > LARGEST_BACKLOG) {
        notify(host, error_new("the recording still cannot be written, so the collection has "
                               "ended. The program runs on."));
        host->is_done = true;
    }
}

static void take_outcome(struct host *host, struct cursor *in)
{
    host->has_outcome = true;
    if (!cursor_remaining(in)) {
        notify(host, error_new("the collector on %s was killed.\nAll that it sent is kept.",
                               host->remote->address.destination));
        return;
    }
    host->outcome->exit_status = (int)(cursor_varint(in) & 0xff);
    host->outcome->samples = cursor_varint(in);
    host->outcome->lost_samples = cursor_varint(in);
    host->outcome->stacks = cursor_varint(in);
    host->outcome->cut_stacks = cursor_varint(in);
    const char *refusal = cursor_string(in);
    if (*refusal && !host->refusal)
        host->refusal = error_new("on %s: %s", host->remote->address.destination, refusal);
}

static void take(struct host *host, enum message_type type, struct cursor *in)
{
    if (type == MESSAGE_RECORDING) {
        take_recording(host, cursor_take(in, cursor_remaining(in)));
    } else if (type == MESSAGE_NOTICE) {
        host->request->notify(cursor_string(in));
    } else if (type == MESSAGE_ANSWER && host->asker >= 0) {
        AUTO_FREE char *text =
            string_copy_part(in->at ? (const char *)in->at : "", cursor_remaining(in));
        control_answer(host->asker, text);
        host->asker = -1;
    } else if (type == MESSAGE_OUTCOME) {
        take_outcome(host, in);
    } else if (type == MESSAGE_FILE_START || type == MESSAGE_FILE_BYTES) {
        notify(host, fetcher_take(&host->fetcher, type, in));
    }
    host->is_done |= type == MESSAGE_GOODBYE;
}

/* A signal from the terminal goes to all the program's processes, as it would here. */
static void relay_signals(struct host *host)
{
    for (struct signalfd_siginfo info; read(host->signals, &info, sizeof info) == sizeof info;) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD || (number == SIGHUP && signal_is_ignored(number)))
            continue;
        link_send_numbers(&host->link, MESSAGE_SIGNAL,
                          (uint64_t[]){info.ssi_signo, info.ssi_code == SI_KERNEL}, 2);
        /* Only binaries are still to come. */
        host->is_done |= host->has_outcome && (number == SIGINT || number == SIGTERM);
    }
}

static void follow(struct host *host)
{
    for (bool is_checking = false; !host->is_done && host->link.state == LINK_GOOD;) {
        struct pollfd watched[] = {{host->signals, POLLIN, 0},
                                   {host->asker < 0 ? host->listener : -1, POLLIN, 0}};
        link_work(&host->link, watched, COUNT_OF(watched), is_checking ? CHECK_PERIOD : UINT64_MAX);
        relay_signals(host);
        enum control_command command;
        if (watched[1].revents && (host->asker = control_accept(host->listener, &command)) >= 0)
            link_send_numbers(&host->link, MESSAGE_COMMAND, &(uint64_t){command}, 1);
        enum message_type type;
        for (struct cursor in; link_next(&host->link, &type, &in);)
            take(host, type, &in);
        is_checking = fetcher_work(&host->fetcher, &host->link);
        if (host->has_outcome && !is_checking && !host->wants_no_more) {
            link_send(&host->link, MESSAGE_WANT_NO_MORE, (struct bytes){});
            host->wants_no_more = true;
        }
    }
}

static struct error *describe_loss(const struct host *host)
{
    static const char *const fates[] = {
        [LINK_CLOSED] = "was cut",
        [LINK_SILENT] = "went silent",
        [LINK_GARBLED] = "carried something that is not Dwell's",
    };
    struct error *loss =
        error_new("the link to %s %s after %.1f s of the run.", host->remote->address.destination,
                  fates[host->link.state], to_seconds(host->receiver.time));
    if (host->has_outcome)
        return error_advise(loss, "The recording is whole, but some binaries may not have come.");
    return error_advise(loss, "All that arrived is kept. The collector there ends by itself; the "
                              "program runs on, and its output is discarded.");
}

static struct error *run(struct host *host, struct ssh *ssh, struct buffer *start)
{
    const char *result = host->outcome->result;
    if (host->request->is_system_wide && chmod(result, 0700) != 0)
        return error_from_errno("cannot make %s private", result);
    TRY(receiver_init(&host->receiver, result, host->request->data_limit));
    host->receiver.on_module = fetcher_consider;
    host->receiver.context = &host->fetcher;
    host->fetcher =
        (struct fetcher){result, host->remote->host_has, .context = host->remote->context};

    struct program signals;
    program_init(&signals);
    host->signals = signals.signals;
    host->listener = control_listen(result, 0);
    link_init(&host->link, ssh->in, ssh->out);
    ssh->in = ssh->out = -1;
    for (int i = 0; i < STREAM_COUNT; i++)
        host->link.streams[i] = (struct stream){fcntl(i, F_DUPFD_CLOEXEC, STREAM_COUNT),
                                                .is_source = i == STDIN_FILENO};
    link_send_buffer(&host->link, MESSAGE_START, start);
    follow(host);
    close_at(&host->listener);
    close_at(&host->asker);
    struct error *unwritten = receiver_finish(&host->receiver);
    program_deinit(&signals);
    link_drain_sinks(&host->link);
    link_deinit(&host->link);

    host->outcome->is_cut_short = unwritten || !host->receiver.has_ended;
    notify(host, unwritten);
    notify(host, TAKE(host->receiver.limiter.trouble));
    struct error *loss = host->is_done ? nullptr : describe_loss(host);
    if (!host->receiver.has_begun && !host->refusal)
        return loss ?: error_new("nothing was collected.");
    notify(host, loss);
    return host->refusal;
}

struct error *collect_over_ssh(const struct remote_request *remote,
                               const struct collect_request *request,
                               struct collect_outcome *outcome)
{
    *outcome = (struct collect_outcome){.exit_status = 1};
    /* In the background, reading the terminal then fails, and the program gets no input. */
    signal(SIGTTIN, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    /* A standard stream that is closed must not turn out to be the link. */
    for (int i = 0; i < STREAM_COUNT; i++)
        if (fcntl(i, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    CLEANUP(ssh_deinit) struct ssh ssh;
    TRY(ssh_init(&ssh, &remote->address, remote->install_folder));
    AUTO_BUFFER struct buffer start = {};
    TRY(start_collector(&ssh, remote, &start));
    /* Only now, so that giving up at a prompt leaves no empty result. */
    bool was_there;
    TRY(result_create(request->result_pattern, request->analysis_code, &outcome->result,
                      &was_there));
    struct host host = {remote, request, outcome, .asker = -1};
    struct error *error = run(&host, &ssh, &start);
    fetcher_deinit(&host.fetcher);
    receiver_deinit(&host.receiver);
    if (error)
        result_abandon(outcome->result, was_there);
    return error;
}
