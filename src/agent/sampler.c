/* The handler touches no thread-local storage: a Go program may have replaced it. */
#include "agent/sampler.h"

#include <signal.h>

#include "agent/arch.h"
#include "agent/mailbox.h"
#include "agent/threads.h"
#include "base/clock.h"

#define SAMPLE_SIGNAL_MASK (UINT64_C(1) << (SAMPLE_SIGNAL - 1))
/* In bits that no address has. It tells our timers from glibc's, which use the same signal. */
#define TIMER_MARK (UINT64_C(0xd3e1) << 48)

DEFINE_SIGNAL_RETURN(return_from_signal);

static void *_Atomic earlier_handler;

static void take_sample(const struct sampled_thread *thread, const ucontext_t *context,
                        uint32_t overruns, bool is_urgent)
{
    uint64_t registers[REGISTER_COUNT];
    read_registers(context, registers);
    struct snapshot snapshot = {MESSAGE_SAMPLE, overruns, mailbox_time(), registers, {}, is_urgent};
    if (!snapshot_send(thread, &snapshot) && (agent_duties & DUTY_SAMPLE))
        wire->lost_samples += 1 + overruns;
}

/* The collector has found this thread's stack too deep for the kernel's copy. After the last signal
 * that it granted, it must come and grant more. */
static void answer_collector(const ucontext_t *context, bool is_last)
{
    if (!mailbox_open())
        return;
    struct sampled_thread stranger = {.ids = own_ids()};
    const struct sampled_thread *known = threads_find(stranger.ids.tid);
    take_sample(known && known->ids.tid == stranger.ids.tid ? known : &stranger, context, 0,
                is_last);
}

static void pass_on(int number, siginfo_t *info, ucontext_t *context)
{
    void *handler = earlier_handler;
    if (handler == SIG_DFL) {
        struct task_ids ids = own_ids();
        KERNEL(SYS_rt_sigaction, number, &(struct kernel_action){}, 0, sizeof(uint64_t));
        KERNEL(SYS_tgkill, ids.pid, ids.tid, number);
    } else if (handler != SIG_IGN) {
        /* It may never return, and the thread's cleanup must not run with every signal blocked. */
        uint64_t mask = context->uc_sigmask.__val[0] | SAMPLE_SIGNAL_MASK;
        KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
        ((void (*)(int, siginfo_t *, void *))handler)(number, info, context);
    }
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    uint64_t address = (uint64_t)info->si_ptr ^ TIMER_MARK;
    struct sampled_thread *thread = (void *)address; // NOLINT(performance-no-int-to-ptr)
    if (info->si_code == POLL_IN || info->si_code == POLL_HUP)
        answer_collector(context, info->si_code == POLL_HUP);
    else if (info->si_code != SI_TIMER || address >> 48)
        pass_on(number, info, context);
    else if (!mailbox_is_open())
        sampler_stop(thread);
    else if (!wire->is_paused)
        take_sample(thread, context, (uint32_t)info->si_overrun, false);
}

void sampler_claim_signal(void)
{
    /* With all signals blocked, none of the program's handlers can jump out of this one. */
    struct kernel_action earlier = {},
                         action = {on_signal,
                                   SA_SIGINFO | SA_RESTART | SA_ONSTACK | ACTION_HAS_RESTORER,
                                   return_from_signal, UINT64_MAX};
    if (KERNEL(SYS_rt_sigaction, SAMPLE_SIGNAL, 0, &earlier, sizeof action.mask) != 0 ||
        earlier.handler == on_signal)
        return;
    earlier_handler = earlier.handler;
    KERNEL(SYS_rt_sigaction, SAMPLE_SIGNAL, &action, 0, sizeof action.mask);
}

void sampler_start(struct sampled_thread *thread, bool delays)
{
    void *marked = (void *)((uint64_t)thread | TIMER_MARK); // NOLINT(performance-no-int-to-ptr)
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = marked,
                             ._sigev_un._tid = (pid_t)thread->ids.tid};
    thread->has_timer =
        KERNEL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer) == 0;
    if (!thread->has_timer)
        return;
    /* With the wait for the next tick, this gives brief threads their fair chance of a sample. */
    uint64_t interval = wire->interval, scattered = thread->ids.tid * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t first = MICROSECOND + scattered % (subtract_or_zero(interval, wire->tick) + 1);
    struct itimerspec times = {to_timespec(interval), to_timespec(delays ? interval : first)};
    KERNEL(SYS_timer_settime, thread->timer, 0, &times);
    uint64_t mask = SAMPLE_SIGNAL_MASK;
    KERNEL(SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, 0, sizeof mask);
}

void sampler_stop(struct sampled_thread *thread)
{
    if (__atomic_exchange_n(&thread->has_timer, false, __ATOMIC_RELAXED))
        KERNEL(SYS_timer_delete, thread->timer);
}
