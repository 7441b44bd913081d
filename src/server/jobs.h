/* The commands of Dwell's that the page has started. All of this is safe from any thread. */
#pragma once

#include <jansson.h>
#include <pthread.h>
#include <stdio.h>

#include "base/error.h"
#include "base/vector.h"

struct job {
    char *command;
    pid_t pid;    /* 0 once it has ended */
    int status;   /* as a shell has it */
    FILE *output; /* a file and no pipe, so that a program can outlive the server */
};

struct jobs {
    pthread_mutex_t lock;
    VECTOR(struct job) list;
};

/* `words` are those after "dwell". */
[[nodiscard]] struct error *jobs_start(struct jobs *jobs, const json_t *words, size_t *id);
/* With SIGTERM, if it still runs. */
void jobs_end(struct jobs *jobs, size_t id);
/* Each with its state, and the end of what it has written. */
json_t *jobs_describe(struct jobs *jobs);
size_t jobs_running(struct jobs *jobs);

/* What dwell list says of the folder. */
[[nodiscard]] struct error *list_project(const char *folder, json_t **listing);
