/* Gets the user to the page. */
#pragma once

#include "project/scratch.h"

/* Whether a browser here would be on the user's own screen. */
bool has_browser(void);

/*
 * Every user can see a process's arguments, so the browser gets a private file that leads on to
 * the address. The file lasts as long as `folder`.
 */
[[nodiscard]] struct error *open_browser(const char *address, struct scratch *folder);

/* The command that brings the port to the user's own machine; null unless they came by ssh. */
char *ssh_forwarding_command(int port);
