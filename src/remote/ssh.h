/* A shell on the target, through the user's own ssh, and the files that it keeps for us. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct ssh_address {
    char *destination, *port; /* the port may be null */
};

/* From "ssh:[USER@]HOST[:PORT]". */
[[nodiscard]] struct error *ssh_address_init(struct ssh_address *address, const char *text);
void ssh_address_deinit(struct ssh_address *address);

struct ssh {
    const char *destination;
    pid_t pid;
    int in, out; /* from the shell and to it; the caller may take them, leaving -1 */
    char *machine, *system;
    char *folder; /* this user's own, on the target */
};

/*
 * Logs in, and finds or makes the private folder: below `install_folder`, or for null in the first
 * usual place that will do. After an error too, it needs ssh_deinit.
 */
[[nodiscard]] struct error *ssh_init(struct ssh *ssh, const struct ssh_address *address,
                                     const char *install_folder);
/* Ends ssh, if it does not end by itself once its input is closed. */
void ssh_deinit(struct ssh *ssh);

/* Sends the file unless it is there already, so `part`, its path in the folder, has a hash in it.
 */
[[nodiscard]] struct error *ssh_install(struct ssh *ssh, const char *part, struct bytes contents);

/* Puts the program in the shell's place. It must answer with SSH_REPLY and "running". */
[[nodiscard]] struct error *ssh_exec(struct ssh *ssh, const char *part, const char *argument);

/* Starts each line that is meant for us: a login script may print others. */
#define SSH_REPLY "\ndwell-reply "
