/*
 * Tells a signal sent to the whole job from one sent to the collector alone.
 *
 * The kernel does not say which it was, and a program that gets a second SIGINT often gives up its
 * clean shutdown. The witness is an idle process in the same group: if it has the signal too, so
 * has the program.
 */
#pragma once

#include <sys/types.h>

#include "base/common.h"

/* Zeroed is not started. */
struct signal_witness {
    pid_t pid;
    int socket;
};

/* `arguments` is the end of this process's own argv. */
void signal_witness_start(struct signal_witness *witness, char *const *arguments);
bool signal_witness_saw(const struct signal_witness *witness, int number);
void signal_witness_stop(struct signal_witness *witness);
