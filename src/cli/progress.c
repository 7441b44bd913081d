#include "cli/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/console.h"

#define PATIENCE (200 * MILLISECOND)
#define REDRAW_PERIOD (100 * MILLISECOND)
#define BAR "##############################"

static struct {
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    pthread_t painter;
    bool is_running;
    size_t percent;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

/* A thread of its own, so that a single long step does not look like a hang. */
static void *paint(void *unused)
{
    uint64_t start = clock_now(), drawings = 0;
    pthread_mutex_lock(&progress.lock);
    while (progress.is_running) {
        struct timespec next = to_timespec(start + PATIENCE + drawings * REDRAW_PERIOD);
        if (pthread_cond_clockwait(&progress.stopped, &progress.lock, CLOCK_MONOTONIC, &next) == 0)
            continue;
        int width = (int)sizeof BAR - 1;
        fprintf(stderr, "\rdwell: finalizing [%-*.*s] %zu%%, %.1f s", width,
                width * (int)progress.percent / 100, BAR, progress.percent,
                to_seconds(clock_now() - start));
        drawings++;
    }
    pthread_mutex_unlock(&progress.lock);
    if (drawings)
        fputs("\r\033[K", stderr);
    return unused;
}

void progress_start(void)
{
    progress.percent = 0;
    progress.is_running = !is_quiet() && isatty(STDERR_FILENO);
    if (progress.is_running && pthread_create(&progress.painter, nullptr, paint, nullptr) != 0)
        progress.is_running = false;
}

void progress_set(size_t done, size_t total)
{
    pthread_mutex_lock(&progress.lock);
    progress.percent = MAX(progress.percent, 100 * done / total);
    pthread_mutex_unlock(&progress.lock);
}

size_t progress_percent(void)
{
    pthread_mutex_lock(&progress.lock);
    size_t percent = progress.percent;
    pthread_mutex_unlock(&progress.lock);
    return percent;
}

void progress_stop(void)
{
    pthread_mutex_lock(&progress.lock);
    bool was_running = progress.is_running;
    progress.is_running = false;
    pthread_cond_signal(&progress.stopped);
    pthread_mutex_unlock(&progress.lock);
    if (was_running)
        pthread_join(progress.painter, nullptr);
}
