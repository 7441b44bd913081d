#include "remote/ssh.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "remote/link.h"

#define LONGEST_LOGIN (15 * SECOND)
/* ssh holds a few megabytes on their way, and we cannot see them move. */
#define SLOWEST_BYTES_PER_SECOND (64 * KIB)
#define LONGEST_EXIT SECOND
#define LONGEST_REPLY (8 * KIB)

/*
 * Each script is one command, so the shell has read all of it before it replies, and takes nothing
 * that follows. They need only what BusyBox has. What is run must be in a folder that no one else
 * can write to or replace.
 */
#define FIND_FOLDER                                                                                \
    "{ dwell_reply() { printf '\\ndwell-reply %%s\\n' \"$*\"; }; "                                 \
    "dwell_try() { dwell_folder=$1/dwell-$(id -u); "                                               \
    "(umask 077; mkdir -p \"$dwell_folder\") 2>/dev/null && "                                      \
    "[ ! -L \"$dwell_folder\" ] && [ -O \"$dwell_folder\" ] && "                                   \
    "case $(ls -ld \"$dwell_folder\") in drwx------*) ;; *) false;; esac && "                      \
    "case $(ls -ld \"$1/.\") in d???????w[!tT]*) false;; esac && "                                 \
    "(: >\"$dwell_folder/try\" && chmod 700 \"$dwell_folder/try\") 2>/dev/null && "                \
    "[ -x \"$dwell_folder/try\" ]; }; "                                                            \
    "if %s; then dwell_reply \"$(uname -s) $(uname -m) $(cd \"$dwell_folder\" && pwd)\"; "         \
    "else dwell_reply none; fi; }\n"
#define USUAL_PLACES                                                                               \
    "dwell_try \"${XDG_CACHE_HOME:-$HOME/.cache}\" || dwell_try \"${TMPDIR:-/tmp}\" || "           \
    "dwell_try /dev/shm"
#define RECEIVE_FILE                                                                               \
    "{ dwell_file=$dwell_folder/%s; "                                                              \
    "dwell_whole() { [ -f \"$1\" ] && [ $(wc -c <\"$1\") = %zu ]; }; "                             \
    "if dwell_whole \"$dwell_file\"; then dwell_reply present; "                                   \
    "elif (umask 077; mkdir -p \"${dwell_file%%/*}\" && : >\"$dwell_file.$$\"); then "             \
    "dwell_reply send; "                                                                           \
    "if head -c %zu >\"$dwell_file.$$\" && dwell_whole \"$dwell_file.$$\" && "                     \
    "chmod 700 \"$dwell_file.$$\" && mv -f \"$dwell_file.$$\" \"$dwell_file\"; "                   \
    "then dwell_reply present; else rm -f \"$dwell_file.$$\"; dwell_reply failed; exit; fi; "      \
    "else dwell_reply failed; fi; }\n"

struct error *ssh_address_init(struct ssh_address *address, const char *text)
{
    *address = (struct ssh_address){};
    const char *start = strncasecmp(text, "ssh:", 4) == 0 ? text + 4 : "";
    start += starts_with(start, "//") ? 2 : 0;
    const char *host = strrchr(start, '@') ? strrchr(start, '@') + 1 : start;
    const char *bracket = *host == '[' ? strchr(host, ']') : nullptr;
    const char *colon = strchr(bracket ?: host, ':');
    if (colon && strchr(colon + 1, ':'))
        colon = nullptr; /* a bare IPv6 address */
    const char *end = bracket ?: colon ?: strchr(host, '\0');
    const char *name = host + (bracket != nullptr);
    if (end == name || *start == '-' || *name == '-' || !text_is_printable(text) ||
        (colon && (!colon[1] || colon[1 + strspn(colon + 1, "0123456789")])))
        return error_new("--target-system takes ssh:[USER@]HOST[:PORT], and not '%s'.", text);
    address->destination =
        string_format("%.*s%.*s", (int)(host - start), start, (int)(end - name), name);
    address->port = colon ? string_copy(colon + 1) : nullptr;
    return nullptr;
}

void ssh_address_deinit(struct ssh_address *address)
{
    free(address->destination);
    free(address->port);
}

/* ssh keeps the terminal, for its prompts. Ctrl-C is for the program, so it must not end ssh. */
static void become_ssh(const struct ssh_address *address, int in, int out)
{
    static const int ignored[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    if (address->port)
        execlp("ssh", "ssh", "-T", "-p", address->port, "--", address->destination, "exec sh",
               nullptr);
    else
        execlp("ssh", "ssh", "-T", "--", address->destination, "exec sh", nullptr);
    _exit(127);
}

static struct error *start(struct ssh *ssh, const struct ssh_address *address)
{
    int to[2] = {-1, -1}, from[2] = {-1, -1};
    if (pipe2(to, O_CLOEXEC) == 0 && pipe2(from, O_CLOEXEC) == 0 && (ssh->pid = fork()) == 0)
        become_ssh(address, to[0], from[1]);
    struct error *error = ssh->pid > 0 ? nullptr : error_from_errno("cannot start ssh");
    close_at(&to[0]);
    close_at(&from[1]);
    ssh->in = from[0];
    ssh->out = to[1];
    fcntl(ssh->out, F_SETFL, O_NONBLOCK);
    return error;
}

static bool has_exited(struct ssh *ssh, int *status)
{
    for (uint64_t deadline = clock_now() + LONGEST_EXIT; clock_now() < deadline; usleep(2000)) {
        if (waitpid(ssh->pid, status, WNOHANG) != 0) {
            ssh->pid = 0;
            return true;
        }
    }
    return false;
}

static struct error *ended_early(struct ssh *ssh)
{
    int status = 0;
    if (has_exited(ssh, &status) && WEXITSTATUS(status) == 127 && !ssh->folder)
        return error_new("cannot run ssh, or %s has no sh.\nInstall the OpenSSH client here.",
                         ssh->destination);
    return error_new("%s %s, so nothing was collected.\nCheck that this works: ssh %s true",
                     ssh->folder ? "the connection was closed by" : "ssh could not log in to",
                     ssh->destination, ssh->destination);
}

static struct error *went_silent(const struct ssh *ssh)
{
    return error_new("%s does not answer, so nothing was collected.\n"
                     "Check that this works: ssh %s true",
                     ssh->destination, ssh->destination);
}

static bool is_ready(int descriptor, short events, uint64_t patience)
{
    int milliseconds = patience == UINT64_MAX ? -1 : (int)(patience / MILLISECOND);
    return poll(&(struct pollfd){descriptor, events, 0}, 1, milliseconds) != 0;
}

/* Reads no further than the reply's end: the link's messages may follow. */
static struct error *read_reply(struct ssh *ssh, uint64_t patience, char **reply)
{
    AUTO_BUFFER struct buffer line = {};
    for (char next = '\n';;) {
        if (next == '\n' && starts_with(buffer_as_string(&line), SSH_REPLY))
            break;
        line.count = next == '\n' ? 0 : MIN(line.count, LONGEST_REPLY);
        buffer_append(&line, &next, 1);
        if (!is_ready(ssh->in, POLLIN, patience))
            return went_silent(ssh);
        if (read(ssh->in, &next, 1) != 1)
            return ended_early(ssh);
    }
    *reply = string_copy(buffer_as_string(&line) + strlen(SSH_REPLY));
    return nullptr;
}

/* If the shell has stopped reading, its reply or its end tells why. */
static struct error *ask(struct ssh *ssh, struct bytes request, uint64_t patience, char **reply)
{
    for (size_t done = 0; done < request.size;) {
        if (!is_ready(ssh->out, POLLOUT, patience))
            return went_silent(ssh);
        ssize_t size = write(ssh->out, request.data + done, request.size - done);
        if (size < 0 && errno != EAGAIN)
            break;
        done += (size_t)MAX(size, 0);
    }
    return read_reply(ssh, patience, reply);
}

static struct error *no_folder(const struct ssh *ssh, const char *install_folder)
{
    return error_new(
        "%s has no safe place for the collector in %s.\n"
        "It needs a folder dwell-UID there that is yours alone (mode 700), that others "
        "cannot replace, and where programs may run.\n"
        "Name another place: --target-install-dir DIR",
        ssh->destination, install_folder ?: "~/.cache, /tmp or /dev/shm");
}

struct error *ssh_init(struct ssh *ssh, const struct ssh_address *address,
                       const char *install_folder)
{
    *ssh = (struct ssh){.destination = address->destination};
    int error_flags = fcntl(STDERR_FILENO, F_GETFL);
    TRY(start(ssh, address));
    AUTO_BUFFER struct buffer places = {};
    buffer_text(&places, install_folder ? "dwell_try " : USUAL_PLACES);
    if (install_folder) {
        buffer_text(&places, *install_folder == '/' ? "" : "\"$PWD\"/");
        shell_quote(&places, install_folder + (starts_with(install_folder, "~/") ? 2 : 0));
    }
    AUTO_FREE char *script = string_format(FIND_FOLDER, buffer_as_string(&places)),
                   *reply = nullptr;
    /* With a terminal, ssh may be waiting for the user. */
    AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    TRY(ask(ssh, bytes_of(script), terminal >= 0 ? UINT64_MAX : LONGEST_LOGIN, &reply));
    /* ssh has made standard error non-blocking, and it is ours too. */
    fcntl(STDERR_FILENO, F_SETFL, error_flags);
    char *rest = reply, *system = strsep(&rest, " "), *machine = strsep(&rest, " ");
    if (!rest)
        return no_folder(ssh, install_folder);
    ssh->system = string_copy(system);
    ssh->machine = string_copy(machine);
    ssh->folder = string_copy(rest);
    return nullptr;
}

void ssh_deinit(struct ssh *ssh)
{
    close_at(&ssh->in);
    close_at(&ssh->out);
    if (ssh->pid > 0 && !has_exited(ssh, nullptr) && kill(ssh->pid, SIGKILL) == 0)
        waitpid(ssh->pid, nullptr, 0);
    free(ssh->machine);
    free(ssh->system);
    free(ssh->folder);
}

struct error *ssh_install(struct ssh *ssh, const char *part, struct bytes contents)
{
    AUTO_FREE char *quoted = quoted_path(part);
    AUTO_FREE char *script = string_format(RECEIVE_FILE, quoted, contents.size, contents.size);
    AUTO_FREE char *reply = nullptr, *outcome = nullptr;
    TRY(ask(ssh, bytes_of(script), LONGEST_SILENCE, &reply));
    assert(reply);
    uint64_t patience =
        LONGEST_SILENCE + MIN(contents.size, 2 * MIB) * SECOND / SLOWEST_BYTES_PER_SECOND;
    if (equal(reply, "send"))
        TRY(ask(ssh, contents, patience, &outcome));
    if (equal(outcome ?: reply, "present"))
        return nullptr;
    return error_new("cannot put %s (%zu KB) in %s on %s.\n"
                     "Make room there, or name another place: --target-install-dir DIR",
                     path_name(part), contents.size / KIB, ssh->folder, ssh->destination);
}

struct error *ssh_exec(struct ssh *ssh, const char *part, const char *argument)
{
    AUTO_FREE char *script = string_format("exec \"$dwell_folder/%s\" %s\n", part, argument);
    AUTO_FREE char *reply = nullptr;
    return error_advise(ask(ssh, bytes_of(script), LONGEST_SILENCE, &reply),
                        "If the collector there is damaged, remove %s, and it is sent again.",
                        ssh->folder);
}
