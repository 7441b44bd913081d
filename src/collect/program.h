/* Starts the program as it would start without Dwell, passes signals on, and waits for it. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/vector.h"
#include "collect/signal_witness.h"

struct program {
    pid_t pid;   /* 0 if none was started; signals then only end the collection */
    int signals; /* readable when program_poll has work */
    bool has_ended;
    int wait_status;
    struct rusage usage;
    struct signal_witness witness;
    sigset_t blocked; /* as we inherited it, and the program gets it back */
};

/* Takes over this process's signals, and raises its limits. Call it before starting threads. */
void program_init(struct program *program);
/* Unblocks the signals. Their actions, and the limits, stay as they are. */
void program_deinit(struct program *program);

/*
 * `folder` may be null, and `environment` is added to ours.
 * If the program cannot be run, the error's number is that of exec.
 */
[[nodiscard]] struct error *program_start(struct program *program, char *const *arguments,
                                          const char *folder, const string_vector *environment);

/* Handles the signals that have come. Returns true if one of them asks for an end. */
bool program_poll(struct program *program);
/* Passes signals on until the program ends, or clock_now reaches the deadline. */
void program_wait(struct program *program, uint64_t deadline);
bool signal_is_ignored(int number);
/* As a shell reports it. */
int program_exit_status(const struct program *program);
