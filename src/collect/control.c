#include "collect/control.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/file.h"
#include "result/folder.h"

#define LONGEST_COMMAND_WAIT_MS 100
#define LONGEST_ANSWER_WAIT_MS 30000
#define WAITING_CLIENTS 16

/* Named after the result's data folder, however its path is spelled. */
static int open_socket(const char *result, uint32_t rank, struct sockaddr_un *address)
{
    AUTO_FREE char *folder = result_path(result, RESULT_DATA);
    struct stat status;
    if (stat(folder, &status) != 0)
        return -1;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "dwell-%llx-%llx-%u",
             (unsigned long long)status.st_dev, (unsigned long long)status.st_ino, rank);
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static bool is_trusted_peer(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

static bool becomes_readable(int connection, int milliseconds)
{
    return poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, milliseconds) == 1;
}

int control_listen(const char *result, uint32_t rank)
{
    struct sockaddr_un address;
    int listener = open_socket(result, rank, &address);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, WAITING_CLIENTS) == 0)
        return listener;
    close_at(&listener);
    return -1;
}

int control_accept(int listener, enum control_command *command)
{
    int connection =
        listener < 0 ? -1 : accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    uint8_t code;
    if (connection >= 0 && is_trusted_peer(connection) &&
        becomes_readable(connection, LONGEST_COMMAND_WAIT_MS) && read(connection, &code, 1) == 1 &&
        code < CONTROL_COMMAND_COUNT) {
        *command = code;
        return connection;
    }
    close_at(&connection);
    return -1;
}

void control_answer(int connection, const char *text)
{
    send(connection, text, strlen(text), MSG_NOSIGNAL);
    close(connection);
}

int control_call(const char *result, uint32_t rank, enum control_command command)
{
    struct sockaddr_un address;
    int connection = open_socket(result, rank, &address);
    uint8_t code = (uint8_t)command;
    if (connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof address) == 0) {
        send(connection, &code, 1, MSG_NOSIGNAL);
        return connection;
    }
    close_at(&connection);
    return -1;
}

struct error *control_await(int connection, const char *result, char **answer)
{
    AUTO_CLOSE int taken = connection;
    if (!becomes_readable(taken, LONGEST_ANSWER_WAIT_MS))
        return error_new("the collector of %s does not answer.\nIt may be stopped: check with ps.",
                         result);
    char text[512];
    ssize_t size = read(taken, text, sizeof text);
    if (size <= 0)
        return error_new(
            "the collector of %s took no command.\nIt has just ended, or is another user's.",
            result);
    *answer = string_copy_part(text, (size_t)size);
    return nullptr;
}
