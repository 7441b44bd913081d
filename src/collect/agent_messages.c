#include "collect/agent_messages.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/text.h"
#include "collect/heap_messages.h"
#include "collect/live_stack.h"
#include "collect/mark_messages.h"
#include "collect/open_waits.h"
#include "collect/region_messages.h"
#include "collect/task_messages.h"

/* No single system call lasts longer, and a damaged count must not keep the collector busy. */
#define MOST_OVERRUN_TIME (60 * SECOND)
#define MAPS_PERIOD (10 * MILLISECOND)
/* What a sample of the agent's costs its thread: the signal, and copying. */
#define SIGNAL_COST (12 * MICROSECOND)
#define BYTES_PER_NANOSECOND 6
/* Or walking. This allows for a virtual machine, where the signal alone can take most of it. */
#define WALK_COST (60 * MICROSECOND)
#define STEP_COST 25

static bool is_standing_still(const void *context)
{
    const struct agent_message *message = context;
    return *message->slot_state == slot_state(message->head.task.tid, SLOT_AWAITED);
}

/* Code that the loader did not map shows only in /proc, which tells of now and not of then. */
static void look_for_other_code(struct agent_decoder *decoder, const struct agent_message *message,
                                struct process *process)
{
    uint64_t now = clock_now();
    if (message->is_outdated || (now < decoder->next_look_at_maps && process->space.count))
        return;
    AUTO_FREE char *path = string_format("/proc/%u/exe", message->head.task.tid);
    process->maps_in_doubt |= access(path, F_OK) == 0;
    decoder->next_look_at_maps = now + MAPS_PERIOD;
    decoder->missed_a_caller = false;
}

/* Returns false if the message has no stack. */
static bool read_snapshot(struct agent_decoder *decoder, const struct agent_message *message,
                          struct process *process, struct cursor *in, struct wire_sample *sample,
                          struct live_stack *live)
{
    cursor_read(in, sample, sizeof *sample);
    if (in->overrun)
        return false;
    *live = (struct live_stack){
        .tid = message->head.task.tid, &decoder->window, is_standing_still, message};
    live_stack_begin(live, sample->registers);
    struct bytes rest = cursor_take(in, cursor_remaining(in));
    if (sample->form != STACK_WALKED)
        live->capture.stack.bytes = rest;
    if (sample->form != STACK_COPIED)
        live->capture.walk =
            (struct agent_walk){&decoder->wire->rules, message->head.task.pid,
                                sample->form == STACK_WALKED, .steps = cursor_over(rest)};
    live->capture.stack_is_full = sample->is_cut;
    live->capture.is_agents_own = message->head.kind != MESSAGE_SAMPLE;
    if (!(decoder->duties & DUTY_SAMPLE))
        return true;
    if (sample->objects_are_lost)
        process->space.count = 0;
    if (decoder->missed_a_caller ||
        !address_space_find(&process->space, sample->registers[REGISTER_PC]))
        look_for_other_code(decoder, message, process);
    return true;
}

static void learn_from_unwinding(struct agent_decoder *decoder, const struct process *process,
                                 const struct live_stack *live)
{
    uint64_t last_pc = live->capture.registers.values[REGISTER_PC];
    decoder->missed_a_caller |= last_pc && !address_space_find(&process->space, last_pc);
    if (live->fell_short && live->capture.stack_is_full)
        decoder->wire->is_deep[live->tid % WIRE_DEEP_MARKS] = true;
}

enum stack_end agent_unwind(struct agent_decoder *decoder, const struct agent_message *message,
                            struct thread *thread, struct cursor *in)
{
    struct wire_sample sample;
    struct live_stack live;
    if (!read_snapshot(decoder, message, thread->process, in, &sample, &live))
        return STACK_END_COUNT;
    enum stack_end end = pipeline_unwind(decoder->pipeline, thread, &live.capture);
    learn_from_unwinding(decoder, thread->process, &live);
    return end;
}

static void decode_sample(struct agent_decoder *decoder, const struct agent_message *message,
                          struct thread *thread)
{
    struct wire_sample sample;
    struct live_stack first;
    struct cursor in = cursor_over(message->body);
    if (!read_snapshot(decoder, message, thread->process, &in, &sample, &first))
        return;
    /* Intervals that passed in one system call all belong to its caller. */
    uint64_t overruns =
        MIN(sample.overruns, MOST_OVERRUN_TIME / decoder->pipeline->clocks.interval);
    for (uint64_t i = 0; i <= overruns; i++) {
        struct live_stack live = first;
        pipeline_sample(decoder->pipeline, decoder->last_time, thread->process->pid, thread->tid,
                        &live.capture);
        learn_from_unwinding(decoder, thread->process, &live);
    }
}

static void decode_deep_sample(struct agent_decoder *decoder, const struct agent_message *message,
                               struct thread *thread)
{
    struct cursor in = cursor_over(message->body), again = in;
    enum stack_end end = agent_unwind(decoder, message, thread, &in);
    struct wire_sample sample;
    cursor_read(&again, &sample, sizeof sample);
    uint64_t cost = sample.form == STACK_WALKED
                        ? WALK_COST + message->body.size / sizeof(struct wire_step) * STEP_COST
                        : SIGNAL_COST + message->body.size / BYTES_PER_NANOSECOND;
    /* Waking the thread will take about as long as waking the collector did. */
    if (is_standing_still(message))
        cost += subtract_or_zero(clock_now(), message->head.time) +
                subtract_or_zero(decoder->gathering_time, message->head.time);
    if (end != STACK_END_COUNT)
        deep_stacks_answer(&decoder->pipeline->deep, thread, end, cost,
                           clock_now() - decoder->pipeline->origin);
}

static void decode_wait(struct agent_decoder *decoder, const struct agent_message *message,
                        struct thread *thread)
{
    struct pipeline *pipeline = decoder->pipeline;
    struct cursor in = cursor_over(message->body);
    struct wire_wait wait;
    cursor_read(&in, &wait, sizeof wait);
    enum stack_end end = agent_unwind(decoder, message, thread, &in);
    uint32_t node = end == STACK_END_COUNT ? NONE : stack_tree_commit(&pipeline->stacks, end);
    wait.outcome = wait.outcome != WAIT_ENDED;
    wait_log_add_wait(&pipeline->waits, thread, &wait, pipeline->tasks.now, node);
}

static void decode_release(struct agent_decoder *decoder, const struct agent_message *message,
                           struct thread *thread)
{
    struct cursor in = cursor_over(message->body);
    struct wire_release release;
    cursor_read(&in, &release, sizeof release);
    wait_log_add_release(&decoder->pipeline->waits, thread, &release,
                         agent_unwind(decoder, message, thread, &in));
}

static void decode_marks(struct agent_decoder *decoder, const struct agent_message *message,
                         struct thread *thread)
{
    decode_mark(decoder->pipeline, thread, decoder->pipeline->tasks.now, message->body);
}

/* Its threads are still there, and some may be waiting. */
static void take_last_look(struct agent_decoder *decoder, const struct process *process)
{
    struct pipeline *pipeline = decoder->pipeline;
    if (!pipeline->follows_waits)
        return;
    open_waits_examine(&pipeline->blocked, decoder->wire, true);
    vector_for (thread, &pipeline->tasks.threads)
        if ((*thread)->process == process)
            blocked_time_ask_scheduler(&pipeline->blocked, *thread);
}

/* null for a message that has come after its program has gone. */
static struct thread *thread_of(struct agent_decoder *decoder, const struct wire_message *head)
{
    struct task_table *tasks = &decoder->pipeline->tasks;
    if (decoder->duties & DUTY_SAMPLE)
        return decode_sender(decoder, head);
    struct thread *thread = tasks_find(tasks, head->task.tid);
    return thread && thread->process->start_time <= tasks->now ? thread : nullptr;
}

void agent_decode(struct agent_decoder *decoder, struct agent_message *message)
{
    static void (*const decoders[MESSAGE_KIND_COUNT])(
        struct agent_decoder *, const struct agent_message *, struct thread *) = {
        [MESSAGE_WAIT] = decode_wait,
        [MESSAGE_RELEASE] = decode_release,
        [MESSAGE_REGION_OPENER] = decode_region_opener,
        [MESSAGE_IN_REGION] = decode_region_entry,
        [MESSAGE_REGION] = decode_region,
        [MESSAGE_MARK] = decode_marks,
        [MESSAGE_HEAP_BLOCK] = decode_heap_block,
    };
    struct pipeline *pipeline = decoder->pipeline;
    struct wire_message *head = &message->head;
    if (!is_task_id(head->task.pid) || !is_task_id(head->task.tid) ||
        head->kind >= MESSAGE_KIND_COUNT)
        return;
    head->name[WIRE_NAME_SIZE - 1] = '\0';
    pipeline->tasks.now =
        subtract_or_zero(MIN(head->time, decoder->gathering_time), pipeline->origin);
    decoder->last_time = MAX(decoder->last_time, pipeline->tasks.now);
    struct thread *thread = thread_of(decoder, head);
    if (!thread)
        return;
    if (head->kind == MESSAGE_PROCESS_END)
        take_last_look(decoder, thread->process);
    if (decoders[head->kind])
        decoders[head->kind](decoder, message, thread);
    else if (head->kind == MESSAGE_SAMPLE && decoder->duties & DUTY_SAMPLE)
        decode_sample(decoder, message, thread);
    else if (head->kind == MESSAGE_SAMPLE)
        decode_deep_sample(decoder, message, thread);
    else if (decoder->duties & DUTY_SAMPLE)
        decode_task_event(decoder, message, thread);
}

void agent_decoder_deinit(struct agent_decoder *decoder)
{
    map_deinit(&decoder->exec_threads);
    intern_table_deinit(&decoder->file_keys);
    string_vector_deinit(&decoder->file_paths);
    vector_deinit(&decoder->window);
}
