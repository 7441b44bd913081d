#include "remote/target.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/text.h"
#include "collect/allowed.h"
#include "collect/control.h"
#include "remote/file_sender.h"
#include "remote/ssh.h"
#include "result/folder.h"

#define LONGEST_DETACH (3 * SECOND)

/* The collector's descriptors, by their numbers there. */
enum {
    PIPE_RECORDING = STREAM_COUNT,
    PIPE_NEWS,
    PIPE_COUNT,
};

struct server {
    struct link link;
    char *result; /* it holds no recording: only rescued binaries, and the name of the socket */
    pid_t collector;
    int recording, news, answer;
    struct buffer unread_news;
    struct file_sender sender;
    bool has_started, is_wanted_no_more, has_said_goodbye;
};

/* News is a message's type and its payload, as a block. */
static void tell(enum message_type type, struct bytes payload)
{
    AUTO_BUFFER struct buffer news = {};
    buffer_varint(&news, type);
    buffer_block(&news, payload);
    (void)!file_write_all(PIPE_NEWS, buffer_bytes(&news));
}

static void notify(const char *message)
{
    tell(MESSAGE_NOTICE, (struct bytes){(const uint8_t *)message, strlen(message) + 1});
}

static void show_no_status(const struct collect_status *)
{
}

static struct buffer describe_outcome(const struct collect_outcome *outcome,
                                      const struct error *error)
{
    struct buffer report = {};
    uint64_t numbers[] = {(uint64_t)outcome->exit_status, outcome->samples, outcome->lost_samples,
                          outcome->stacks, outcome->cut_stacks};
    buffer_varints(&report, numbers, COUNT_OF(numbers));
    buffer_string(&report, error ? error->message : "");
    return report;
}

static int run_collector(const char *result, char **arguments, request_reader *read_request)
{
    fcntl(PIPE_RECORDING, F_SETFD, FD_CLOEXEC);
    fcntl(PIPE_NEWS, F_SETFD, FD_CLOEXEC);
    struct collect_request request;
    struct collect_outcome outcome = {.exit_status = 2};
    struct error *error = read_request(arguments, &request);
    request.claimed_result = result;
    request.recording_stream = PIPE_RECORDING;
    request.notify = notify;
    request.show_status = show_no_status;
    error = error ?: collect_what_is_allowed(&request, &outcome);

    AUTO_BUFFER struct buffer report = describe_outcome(&outcome, error);
    tell(MESSAGE_OUTCOME, buffer_bytes(&report));
    free(outcome.result);
    return failed(error);
}

static char *own_path(void)
{
    return realpath("/proc/self/exe", nullptr) ?: string_copy(program_invocation_name);
}

static char *make_result(const char *named_place)
{
    AUTO_FREE char *program = own_path(), *beside = path_folder(program);
    const char *places[] = {named_place, beside, "/dev/shm", "/tmp"};
    for (size_t i = !*named_place; i < (*named_place ? 1 : COUNT_OF(places)); i++) {
        AUTO_FREE char *result = string_format("%s/dwell-run-XXXXXX", places[i]);
        AUTO_FREE char *data = mkdtemp(result) ? result_path(result, RESULT_DATA) : nullptr;
        if (data && mkdir(data, 0700) == 0)
            return TAKE(result);
        if (data)
            rmdir(result);
    }
    return nullptr;
}

/* A session of its own lets a Ctrl-C on the host reach all the program's processes, and not us. */
static void become_collector(char **arguments, int *ends)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    for (int i = 0; i < PIPE_COUNT; i++)
        ends[i] = fcntl(ends[i], F_DUPFD_CLOEXEC, PIPE_COUNT);
    for (int i = 0; i < PIPE_COUNT; i++)
        dup2(ends[i], i);
    execv(arguments[0], arguments);
    _exit(1);
}

static struct error *start(struct server *server, struct cursor *in)
{
    const char *place = cursor_string(in);
    if (!(server->sender.result = server->result = make_result(place)))
        return error_advise(error_from_errno("cannot make a folder in %s", *place ? place : "/tmp"),
                            "Name a place on the target where you can write: --target-tmp-dir DIR");
    AUTO_FREE char *program = own_path();
    AUTO_VECTOR string_vector arguments = {};
    vector_push(&arguments, program);
    vector_push(&arguments, SERVE_ARGUMENT);
    vector_push(&arguments, server->result);
    while (cursor_remaining(in))
        vector_push(&arguments, (char *)cursor_string(in));
    vector_push(&arguments, nullptr);

    int theirs[PIPE_COUNT], ours[PIPE_COUNT];
    for (int i = 0, ends[2]; i < PIPE_COUNT; i++) {
        if (pipe2(ends, O_CLOEXEC) != 0)
            return error_from_errno("cannot start a process");
        theirs[i] = ends[i != STDIN_FILENO];
        ours[i] = ends[i == STDIN_FILENO];
        fcntl(ours[i], F_SETFL, O_NONBLOCK);
    }
    pid_t pid = fork();
    if (pid == 0)
        become_collector(arguments.items, theirs);
    if (pid < 0)
        return error_from_errno("cannot start a process");
    for (int i = 0; i < PIPE_COUNT; i++)
        close(theirs[i]);
    for (int i = 0; i < STREAM_COUNT; i++)
        server->link.streams[i] = (struct stream){ours[i], .is_source = i != STDIN_FILENO};
    server->collector = pid;
    server->recording = ours[PIPE_RECORDING];
    server->news = ours[PIPE_NEWS];
    return nullptr;
}

static void report_failure(struct server *server, struct error *error)
{
    AUTO_BUFFER struct buffer report =
        describe_outcome(&(struct collect_outcome){.exit_status = 1}, error);
    if (failed(error))
        link_send_buffer(&server->link, MESSAGE_OUTCOME, &report);
}

static void take(struct server *server, enum message_type type, struct cursor *in)
{
    if (type == MESSAGE_START && !server->has_started) {
        server->has_started = true;
        report_failure(server, start(server, in));
    } else if (type == MESSAGE_SIGNAL && server->collector) {
        int number = (int)cursor_varint(in);
        kill(cursor_varint(in) ? -server->collector : server->collector, number);
    } else if (type == MESSAGE_COMMAND && server->answer < 0) {
        server->answer = control_call(server->result, 0, cursor_index(in, CONTROL_COMMAND_COUNT));
        if (server->answer < 0)
            link_send(&server->link, MESSAGE_ANSWER, (struct bytes){});
    } else if (type == MESSAGE_WANT_FILE) {
        file_sender_add(&server->sender, in);
    }
    server->is_wanted_no_more |= type == MESSAGE_WANT_NO_MORE;
}

static void close_end(int *descriptor)
{
    close_at(descriptor);
    *descriptor = -1;
}

static void relay_recording(struct server *server)
{
    AUTO_BUFFER struct buffer piece = {};
    ssize_t size;
    while ((size = read_some(server->recording, &piece)) > 0)
        link_send_buffer(&server->link, MESSAGE_RECORDING, &piece);
    if (!size)
        close_end(&server->recording);
}

/* The program's last output goes before the outcome, and the host's summary after that. */
static void relay_news(struct server *server)
{
    struct buffer *unread = &server->unread_news;
    ssize_t size = read_some(server->news, unread);
    for (struct cursor in; in = cursor_over(buffer_bytes(unread)), unread->count;) {
        enum message_type type = cursor_index(&in, MESSAGE_GOODBYE);
        struct bytes payload = cursor_block(&in);
        if (in.overrun)
            break;
        relay_recording(server);
        link_drain_sources(&server->link);
        link_send(&server->link, type, payload);
        memmove(unread->items, in.at, unread->count = cursor_remaining(&in));
    }
    if (size)
        return;
    close_end(&server->news);
    int status = 0;
    waitpid(server->collector, &status, 0);
    server->collector = 0;
    relay_recording(server);
    if (WIFSIGNALED(status))
        link_send(&server->link, MESSAGE_OUTCOME, (struct bytes){});
}

static void work(struct server *server)
{
    struct link *link = &server->link;
    struct pollfd watched[] = {
        {server->recording, POLLIN, 0}, {server->answer, POLLIN, 0}, {server->news, POLLIN, 0}};
    link_work(link, watched, COUNT_OF(watched), UINT64_MAX);
    /* The answer to "stop" follows the end of the recording. */
    relay_recording(server);
    if (watched[1].revents) {
        AUTO_BUFFER struct buffer answer = {};
        read_some(server->answer, &answer);
        link_send_buffer(link, MESSAGE_ANSWER, &answer);
        close_end(&server->answer);
    }
    if (watched[2].revents)
        relay_news(server);
    enum message_type type;
    for (struct cursor in; link_next(link, &type, &in);)
        take(server, type, &in);
    bool has_files = file_sender_work(&server->sender, link, server->collector);
    if (server->is_wanted_no_more && !has_files && !server->collector &&
        !server->has_said_goodbye) {
        link_send(link, MESSAGE_GOODBYE, (struct bytes){});
        server->has_said_goodbye = true;
    }
}

/* Losing the host must not harm the program, so it runs on. */
static void detach(struct server *server)
{
    close_end(&server->answer);
    server->answer = control_call(server->result, 0, CONTROL_DETACH);
    for (uint64_t deadline = clock_now() + LONGEST_DETACH; clock_now() < deadline; usleep(10000)) {
        relay_recording(server);
        if (waitpid(server->collector, nullptr, WNOHANG) != 0)
            return;
    }
    kill(server->collector, SIGKILL);
    waitpid(server->collector, nullptr, 0);
}

/* A program that runs on would die of SIGPIPE at its next output. */
static void discard_from(int descriptor)
{
    struct pollfd writers = {.fd = descriptor};
    if (descriptor < 0 || poll(&writers, 1, 0) != 0 || fork() != 0)
        return;
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0)
        _exit(EXIT_FAILURE);
    fcntl(descriptor, F_SETFL, 0);
    dup2(descriptor, STDIN_FILENO);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    execlp("cat", "cat", nullptr);
    _exit(1);
}

int serve_host(char **arguments, request_reader *read_request)
{
    if (*arguments)
        return run_collector(*arguments, arguments + 1, read_request);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    dprintf(STDOUT_FILENO, SSH_REPLY "running\n");
    struct server server = {.recording = -1, .news = -1, .answer = -1};
    link_init(&server.link, STDIN_FILENO, STDOUT_FILENO);
    while (server.link.state == LINK_GOOD)
        work(&server);
    if (server.collector)
        detach(&server);
    discard_from(server.link.streams[STDOUT_FILENO].descriptor);
    discard_from(server.link.streams[STDERR_FILENO].descriptor);
    if (server.result)
        folder_remove(server.result);
    file_sender_deinit(&server.sender);
    link_deinit(&server.link);
    vector_deinit(&server.unread_news);
    free(server.result);
    return !server.has_said_goodbye;
}
