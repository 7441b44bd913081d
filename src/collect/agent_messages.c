#include "collect/agent_messages.h"

#include <errno.h>
#include <signal.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/text.h"

/* No single system call lasts longer, and a damaged count must not keep the collector busy. */
#define MOST_OVERRUN_TIME (60 * SECOND)
#define MAPS_PERIOD (10 * MILLISECOND)
#define WINDOW_SIZE (32 * KIB)
/* A frame's saved registers lie within this much below its end. */
#define SAVED_REGISTERS_SIZE (4 * KIB)

/* A sample whose thread may be standing still, so that more of its stack can be read. */
struct live_capture {
    struct capture capture;
    struct agent_decoder *decoder;
    const struct agent_message *message;
    bool fell_short;
};

static bool is_standing_still(const struct agent_message *message)
{
    return *message->slot_state == slot_state(message->head.task.tid, SLOT_AWAITED);
}

static bool copy_around(struct capture *capture, uint64_t runtime_address)
{
    struct live_capture *live = (struct live_capture *)capture;
    if (!is_standing_still(live->message)) {
        live->fell_short = true;
        return false;
    }
    struct buffer *window = &live->decoder->window;
    vector_reserve(window, WINDOW_SIZE);
    uint64_t start = MAX(subtract_or_zero(runtime_address, SAVED_REGISTERS_SIZE),
                         capture->registers.values[REGISTER_SP]);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    struct iovec local = {window->items, WINDOW_SIZE}, remote = {(void *)start, WINDOW_SIZE};
    ssize_t size = process_vm_readv((pid_t)live->message->head.task.tid, &local, 1, &remote, 1, 0);
    if (size <= 0 || !is_standing_still(live->message))
        return false;
    capture->stack = (struct stack_copy){start, {window->items, (size_t)size}};
    return true;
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

static void decode_sample(struct agent_decoder *decoder, const struct agent_message *message,
                          struct thread *thread)
{
    struct wire_sample sample;
    struct cursor in = cursor_over(message->body);
    struct bytes head = cursor_take(&in, sizeof sample);
    if (in.overrun)
        return;
    memcpy(&sample, head.data, sizeof sample);
    struct capture capture = {
        .has_registers = true,
        .is_native = true,
        .stack = {sample.registers[REGISTER_SP], cursor_take(&in, cursor_remaining(&in))},
        .stack_is_full = sample.is_cut,
        .copy_around = copy_around,
    };
    memcpy(capture.registers.values, sample.registers, sizeof sample.registers);

    struct process *process = thread->process;
    if (sample.objects_are_lost)
        process->space.count = 0;
    if (decoder->missed_a_caller ||
        !address_space_find(&process->space, sample.registers[REGISTER_PC]))
        look_for_other_code(decoder, message, process);

    /* Intervals that passed in one system call all belong to its caller. */
    uint64_t overruns =
        MIN(sample.overruns, MOST_OVERRUN_TIME / decoder->pipeline->clocks.interval);
    for (uint64_t i = 0; i <= overruns; i++) {
        struct live_capture live = {capture, decoder, message, false};
        pipeline_sample(decoder->pipeline, decoder->last_time, process->pid, thread->tid,
                        &live.capture);
        uint64_t last_pc = live.capture.registers.values[REGISTER_PC];
        decoder->missed_a_caller |= last_pc && !address_space_find(&process->space, last_pc);
        if (live.fell_short && sample.is_cut)
            decoder->wire->is_deep[thread->tid % WIRE_DEEP_MARKS] = true;
    }
}

/* The loader's name may be a link, or relative to a folder that the process has since left. */
static const char *real_path_of(struct agent_decoder *decoder, const char *folder, const char *name,
                                struct bytes build_id)
{
    AUTO_BUFFER struct buffer key = {0};
    buffer_block(&key, build_id);
    buffer_string(&key, build_id.size || *name == '/' ? "" : folder);
    buffer_text(&key, name);
    uint32_t id = intern(&decoder->file_keys, key.items, key.count);
    if (id == decoder->file_paths.count) {
        AUTO_FREE char *path = path_within(folder, name);
        vector_push(&decoder->file_paths, realpath(path, NULL) ?: TAKE(path));
    }
    return decoder->file_paths.items[id];
}

static void decode_objects(struct agent_decoder *decoder, struct bytes body, struct thread *thread)
{
    struct cursor in = cursor_over(body);
    const char *folder = cursor_string(&in);
    thread->process->space.count = 0;
    thread->process->maps_in_doubt = false;
    while (cursor_remaining(&in)) {
        struct mapping_event event = {.pid = thread->process->pid};
        event.runtime_start = cursor_u64(&in);
        event.size = cursor_u64(&in);
        event.file_offset = cursor_u64(&in);
        event.build_id = cursor_take(&in, cursor_u64(&in));
        const char *name = cursor_string(&in);
        /* Such a name would mean another file to the collector. */
        if (!*name || starts_with(name, "/proc/self/") || starts_with(name, "/dev/fd/"))
            continue;
        struct stat status;
        if (starts_with(name, "linux-vdso.so"))
            event.path = "[vdso]";
        else
            event.path = real_path_of(decoder, folder, name, event.build_id);
        if (!event.build_id.size && stat(event.path, &status) == 0)
            event.inode = status.st_ino;
        pipeline_map(decoder->pipeline, decoder->last_time, thread->tid, event);
    }
}

static void end_other_threads(struct task_table *tasks, const struct thread *survivor)
{
    const struct process *process = survivor->process;
    if (process->live_threads > !survivor->has_ended)
        vector_for (thread, &tasks->threads)
            if ((*thread)->process == process && *thread != survivor)
                tasks_exit(tasks, (*thread)->tid);
}

static void decode_program(struct agent_decoder *decoder, const struct wire_message *head)
{
    struct task_table *tasks = &decoder->pipeline->tasks;
    uint32_t pid = head->task.pid;
    struct thread *survivor = tasks_find(tasks, map_get(&decoder->exec_threads, pid));
    if (map_get(&decoder->exec_threads, pid) != NONE)
        map_remove(&decoder->exec_threads, pid);
    if (!survivor || survivor->has_ended)
        survivor = tasks_find(tasks, pid);
    if (survivor && survivor->process->pid == pid)
        end_other_threads(tasks, survivor);
    tasks_exec(tasks, decoder->last_time, pid, head->name);
}

static bool is_task_id(uint32_t number)
{
    return number > 0 && number <= UINT32_MAX / SLOT_PHASE_COUNT;
}

void agent_decode(struct agent_decoder *decoder, struct agent_message *message)
{
    struct pipeline *pipeline = decoder->pipeline;
    struct task_table *tasks = &pipeline->tasks;
    struct wire_message *head = &message->head;
    struct task_ids task = head->task, parent = head->parent;
    if (!is_task_id(task.pid) || !is_task_id(task.tid) || head->kind > MESSAGE_PROCESS_END)
        return;
    head->name[WIRE_NAME_SIZE - 1] = '\0';
    uint64_t now = clock_now() - pipeline->origin;
    uint64_t time = MIN(subtract_or_zero(head->time, pipeline->origin), now);
    time = decoder->last_time = MAX(decoder->last_time, time);

    pipeline_advance(pipeline, time);

    if (head->kind == MESSAGE_PROGRAM)
        decode_program(decoder, head);
    else if (head->kind == MESSAGE_TASK && is_task_id(parent.pid) && is_task_id(parent.tid))
        tasks_fork(tasks, time, task.pid, task.tid, parent.pid, parent.tid);
    struct thread *thread = tasks_get(tasks, time, task.pid, task.tid);
    tasks_rename(tasks, thread, head->name);

    if (head->kind == MESSAGE_SAMPLE)
        decode_sample(decoder, message, thread);
    else if (head->kind == MESSAGE_OBJECTS)
        decode_objects(decoder, message->body, thread);
    else if (head->kind == MESSAGE_BEFORE_EXEC)
        *map_slot(&decoder->exec_threads, task.pid) = task.tid;
    else if (head->kind == MESSAGE_PROCESS_END)
        end_other_threads(tasks, thread);
    /* No thread can have run for longer than the collection. */
    if (head->kind >= MESSAGE_THREAD_END && !thread->has_final_clock)
        thread_clocks_add_final(&pipeline->clocks, time, task.tid, MIN(head->cpu_time, now));
}

void agent_find_ended(struct agent_decoder *decoder)
{
    struct task_table *tasks = &decoder->pipeline->tasks;
    pipeline_advance(decoder->pipeline, clock_now() - decoder->pipeline->origin);
    vector_for (each, &tasks->threads) {
        const struct thread *thread = *each;
        if (!thread->has_ended && tgkill((pid_t)thread->process->pid, (pid_t)thread->tid, 0) != 0 &&
            errno == ESRCH)
            tasks_exit(tasks, thread->tid);
    }
}

void agent_decoder_deinit(struct agent_decoder *decoder)
{
    map_deinit(&decoder->exec_threads);
    intern_table_deinit(&decoder->file_keys);
    string_vector_deinit(&decoder->file_paths);
    vector_deinit(&decoder->window);
}
