/* The handler touches no thread-local storage: a Go program may have replaced it. */
#include "agent/sampler.h"

#include <signal.h>
#include <sys/uio.h>

#include "agent/mailbox.h"
#include "agent/objects.h"
#include "agent/x86_64.h"
#include "base/clock.h"

#define SAMPLE_SIGNAL 32
#define SAMPLE_SIGNAL_MASK (UINT64_C(1) << (SAMPLE_SIGNAL - 1))
#define HEAD_SIZE (sizeof(struct wire_message) + sizeof(struct wire_sample))
#define LARGEST_COPY (WIRE_LARGEST_SLOT - HEAD_SIZE)
#define SMALL_COPY (4 * KIB - HEAD_SIZE)
/* For a stack whose end is unknown: a coroutine's, or a signal handler's. */
#define BLIND_COPY (32 * KIB - HEAD_SIZE)
/* More than this could hold a coroutine's guard page, so the kernel does the reading. */
#define LARGEST_DIRECT_COPY (16 * KIB)
/* In bits that no address has. It tells our timers from glibc's, which use the same signal. */
#define TIMER_MARK (UINT64_C(0xd3e1) << 48)

DEFINE_SIGNAL_RETURN(return_from_signal);

static void *_Atomic earlier_handler;

static size_t copy_stack(const struct sampled_thread *thread, void *to, uint64_t from, size_t size,
                         bool is_own_stack)
{
    if (!is_own_stack || size > LARGEST_DIRECT_COPY) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        struct iovec local = {to, size}, remote = {(void *)from, size};
        long copied = KERNEL(SYS_process_vm_readv, thread->ids.tid, &local, 1, &remote, 1);
        if (copied >= 0 || !is_own_stack)
            return (size_t)MAX(copied, 0);
    }
    copy_bytes(to, from, size);
    return size;
}

/* What cannot be copied, the collector reads for itself while this thread waits. */
static void take_sample(const struct sampled_thread *thread, const ucontext_t *context,
                        uint32_t overruns)
{
    uint64_t registers[REGISTER_COUNT];
    read_registers(context, registers);
    uint64_t from = registers[REGISTER_SP];
    bool is_own_stack = from >= thread->stack_bottom && from < thread->stack_top;
    size_t size = is_own_stack ? thread->stack_top - from : BLIND_COPY;
    bool waits = size > LARGEST_COPY || wire->is_deep[thread->ids.tid % WIRE_DEEP_MARKS];

    struct letter letter;
    size_t head = sizeof(struct wire_sample);
    if (waits || !letter_begin(&letter, MESSAGE_SAMPLE, thread->ids, head + size)) {
        waits = true;
        size = MIN(size, SMALL_COPY);
        if (!letter_begin(&letter, MESSAGE_SAMPLE, thread->ids, head + size)) {
            wire->lost_samples += 1 + overruns;
            return;
        }
    }
    struct wire_sample *sample = (struct wire_sample *)(letter.message + 1);
    read_registers(context, sample->registers);
    size_t copied = copy_stack(thread, sample + 1, from, size, is_own_stack);
    sample->overruns = overruns;
    sample->is_cut = copied == size && from + size != thread->stack_top;
    sample->objects_are_lost = objects_are_lost;
    letter.message->size = (uint32_t)(head + copied);
    if (waits)
        letter_send_and_wait(&letter);
    else
        letter_send(&letter);
}

static void pass_on(int number, siginfo_t *info, ucontext_t *context)
{
    void *handler = earlier_handler;
    if (handler == SIG_DFL) {
        struct task_ids ids = own_ids();
        KERNEL(SYS_rt_sigaction, number, &(struct kernel_action){0}, NULL, sizeof(uint64_t));
        KERNEL(SYS_tgkill, ids.pid, ids.tid, number);
    } else if (handler != SIG_IGN) {
        /* It may never return, and the thread's cleanup must not run with every signal blocked. */
        uint64_t mask = context->uc_sigmask.__val[0] | SAMPLE_SIGNAL_MASK;
        KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
        ((void (*)(int, siginfo_t *, void *))handler)(number, info, context);
    }
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    uint64_t address = (uint64_t)info->si_ptr ^ TIMER_MARK;
    struct sampled_thread *thread = (void *)address; // NOLINT(performance-no-int-to-ptr)
    if (info->si_code != SI_TIMER || address >> 48)
        pass_on(number, info, context);
    else if (!mailbox_is_open())
        sampler_stop(thread);
    else if (!wire->is_paused)
        take_sample(thread, context, (uint32_t)info->si_overrun);
}

void sampler_claim_signal(void)
{
    /* With all signals blocked, none of the program's handlers can jump out of this one. */
    struct kernel_action earlier = {0},
                         action = {on_signal,
                                   SA_SIGINFO | SA_RESTART | SA_ONSTACK | ACTION_HAS_RESTORER,
                                   return_from_signal, UINT64_MAX};
    if (KERNEL(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &earlier, sizeof action.mask) != 0 ||
        earlier.handler == on_signal)
        return;
    earlier_handler = earlier.handler;
    KERNEL(SYS_rt_sigaction, SAMPLE_SIGNAL, &action, NULL, sizeof action.mask);
}

void sampler_start(struct sampled_thread *thread, bool delays)
{
    thread->ids = own_ids();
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
    KERNEL(SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
}

void sampler_stop(struct sampled_thread *thread)
{
    if (__atomic_exchange_n(&thread->has_timer, false, __ATOMIC_RELAXED))
        KERNEL(SYS_timer_delete, thread->timer);
}
