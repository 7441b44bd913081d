#include "query/thread_states.h"

struct account {
    struct thread_life life;
    uint64_t waited[WAIT_KIND_COUNT];
    bool is_shown;
};

static enum thread_state state_of_wait(enum wait_kind kind)
{
    static const uint8_t states[WAIT_KIND_COUNT] = {
        [WAIT_NONE] = STATE_OTHER,
        [WAIT_MUTEX] = STATE_LOCK,
        [WAIT_RWLOCK] = STATE_LOCK,
        [WAIT_SPINLOCK] = STATE_SPINNING,
        [WAIT_OPENMP_LOCK] = STATE_LOCK,
        [WAIT_BARRIER] = STATE_BARRIER,
        [WAIT_OPENMP_BARRIER] = STATE_BARRIER,
        [WAIT_CONDITION] = STATE_CONDITION,
        [WAIT_SEMAPHORE] = STATE_CONDITION,
        [WAIT_FUTEX] = STATE_CONDITION,
        [WAIT_JOIN] = STATE_JOIN,
        [WAIT_IO] = STATE_IO,
        [WAIT_SLEEP] = STATE_SLEEP,
        [WAIT_OPENMP_IDLE] = STATE_BARRIER,
        [WAIT_OTHER] = STATE_OTHER,
    };
    return states[kind];
}

static void add_cpu_times(struct account *accounts, const struct view *view)
{
    const struct profile *profile = view->profile;
    const uint8_t *activities = view->activities;
    for (size_t i = 0; i < profile->sample_nodes.count; i++) {
        uint32_t time = profile->sample_times.items[i];
        uint32_t stack = view->unfiltered_stack_of_node[profile->sample_nodes.items[i]];
        struct account *account =
            &accounts[profile->threads.items[profile->sample_threads.items[i]].task];
        if (time >= view->first_time && time <= view->last_time)
            account->life
                .times[activities[stack] == ACTIVITY_SPIN ? STATE_SPINNING : STATE_RUNNING] +=
                profile->sample_weights.items[i];
    }
}

static bool may_spin(enum wait_kind kind)
{
    return kind == WAIT_OPENMP_LOCK || kind == WAIT_OPENMP_BARRIER || kind == WAIT_OPENMP_IDLE;
}

/*
 * A wait also holds time on a CPU, and time waiting for one. So the waits share only what is left
 * of the life: first those that surely block, then those that may have spun.
 */
static void share_blocked_time(struct account *account, bool knows_lifetime)
{
    uint64_t *times = account->life.times;
    uint64_t accounted =
        times[STATE_RUNNING] + times[STATE_SPINNING] + times[STATE_PREEMPTED] + times[STATE_PAUSED];
    uint64_t left =
        knows_lifetime ? subtract_or_zero(account->life.lifetime, accounted) : UINT64_MAX;
    account->waited[WAIT_SPINLOCK] = 0;
    for (int round = 0; round < 2; round++) {
        uint64_t sum = 0;
        for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
            sum += may_spin(kind) == round ? account->waited[kind] : 0;
        double share = MIN(share_of(left, sum), 1);
        for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
            times[state_of_wait(kind)] +=
                may_spin(kind) == round ? (uint64_t)(share * (double)account->waited[kind]) : 0;
        left = subtract_or_zero(left, sum);
    }
    if (knows_lifetime)
        times[STATE_OTHER] += left;
    else
        account->life.lifetime = accounted + (UINT64_MAX - left);
}

static uint64_t paused_time_of(const struct view *view, const struct profile_thread *thread)
{
    uint64_t sum = 0;
    series_for (const struct pause_row, pause, &view->profile->series[SERIES_PAUSES]) {
        uint64_t begin = MAX(pause->time, thread->start_time);
        uint64_t overlap =
            subtract_or_zero(MIN(pause->time + pause->duration, thread->end_time), begin);
        sum += shown_time(view, begin, overlap, overlap);
    }
    return sum;
}

struct thread_lives find_thread_lives(const struct waits *waits)
{
    const struct view *view = waits->view;
    const struct profile *profile = view->profile;
    const struct profile_thread *threads = profile->threads.items;
    AUTO_FREE struct account *accounts = allocate(profile->threads.count, sizeof *accounts);
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        accounts[threads[i].task].life.thread = threads[i].plain;
        accounts[threads[i].task].is_shown |= view->thread_is_shown[i];
    }
    add_cpu_times(accounts, view);
    series_for (const struct preemption_row, row, &profile->series[SERIES_PREEMPTIONS])
        if (row->thread != NONE)
            accounts[threads[row->thread].task].life.times[STATE_PREEMPTED] +=
                shown_time(view, row->time, row->span, row->duration);
    for (size_t i = 0; i < wait_count(waits); i++) {
        const struct wait_row *row = wait_at(waits, i);
        if (row->thread != NONE)
            accounts[threads[row->thread].task].waited[kind_of_wait(row)] +=
                shown_time(view, row->time, row->span, row->duration);
    }
    struct thread_lives lives = {};
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        struct account *account = &accounts[i];
        uint64_t span = subtract_or_zero(threads[i].end_time, threads[i].start_time);
        account->life.lifetime = shown_time(view, threads[i].start_time, span, span);
        if (account->is_shown && threads[i].tid)
            account->life.times[STATE_PAUSED] = paused_time_of(view, &threads[i]);
        share_blocked_time(account, threads[i].tid);
        if (account->is_shown && account->life.lifetime)
            vector_push(&lives, account->life);
    }
    return lives;
}
