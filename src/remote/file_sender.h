/* Sends the binaries that the host asks for. */
#pragma once

#include "binary/elf_file.h"
#include "remote/link.h"

struct wanted_file {
    char *identity, *path;
    bool waits_for_end;
};

/* The caller sets `result`, and zeroes the rest. */
struct file_sender {
    const char *result; /* which has those that the collector rescued */
    VECTOR(struct wanted_file) wanted;
    struct elf_file *file;
    size_t sent;
};

void file_sender_deinit(struct file_sender *sender);
void file_sender_add(struct file_sender *sender, struct cursor *wish);
/*
 * Sends as much as the link has room for, and returns true if there is more. While the program
 * runs, only small files go, so as not to disturb it.
 */
bool file_sender_work(struct file_sender *sender, struct link *link, bool is_collecting);
