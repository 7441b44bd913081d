#include "cli/status_line.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/console.h"
#include "collect/collect.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define MAKE_ROOM_BELOW "\033D\033M"
#define FEWEST_ROWS 4

/* A program that turns off line editing draws on the whole screen itself. */
static bool may_draw(struct winsize *size)
{
    struct termios modes;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return !is_quiet() && !equal(getenv("TERM") ?: "", "dumb") &&
           ioctl(STDERR_FILENO, TIOCGWINSZ, size) == 0 && size->ws_row >= FEWEST_ROWS &&
           size->ws_col && tcgetattr(STDERR_FILENO, &modes) == 0 && (modes.c_lflag & ICANON) &&
           (foreground <= 0 || foreground == getpgrp());
}

void show_status_line(const struct collect_status *status)
{
    static unsigned shown_on_row;
    struct winsize size;
    if (status && may_draw(&size)) {
        AUTO_FREE char *text = collect_status_text(status);
        AUTO_FREE char *line = string_format("dwell: %s", text);
        fprintf(stderr,
                "%s" SAVE_CURSOR "\033[1;%ur\033[%uH\033[K\033[7m%.*s\033[0m" RESTORE_CURSOR,
                shown_on_row == size.ws_row ? "" : MAKE_ROOM_BELOW, size.ws_row - 1u, size.ws_row,
                size.ws_col - 1, line);
        shown_on_row = size.ws_row;
    } else if (shown_on_row) {
        fprintf(stderr, SAVE_CURSOR "\033[r\033[%uH\033[K" RESTORE_CURSOR, shown_on_row);
        shown_on_row = 0;
    }
}
