#include "collect/task_messages.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/text.h"

/* The loader's name may be a link, or relative to a folder that the process has since left. */
static const char *real_path_of(struct agent_decoder *decoder, const char *folder, const char *name,
                                struct bytes build_id)
{
    AUTO_BUFFER struct buffer key = {};
    buffer_block(&key, build_id);
    buffer_string(&key, build_id.size || *name == '/' ? "" : folder);
    buffer_text(&key, name);
    uint32_t id = intern(&decoder->file_keys, key.items, key.count);
    if (id == decoder->file_paths.count) {
        AUTO_FREE char *path = path_within(folder, name);
        vector_push(&decoder->file_paths, realpath(path, nullptr) ?: TAKE(path));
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
    tasks_exec(tasks, tasks->now, pid, head->name);
}

struct thread *decode_sender(struct agent_decoder *decoder, const struct wire_message *head)
{
    struct task_table *tasks = &decoder->pipeline->tasks;
    struct task_ids task = head->task, parent = head->parent;
    if (head->kind == MESSAGE_PROGRAM)
        decode_program(decoder, head);
    else if (head->kind == MESSAGE_TASK && is_task_id(parent.pid) && is_task_id(parent.tid))
        tasks_fork(tasks, tasks->now, task.pid, task.tid, parent.pid, parent.tid);
    struct thread *thread = tasks_get(tasks, tasks->now, task.pid, task.tid);
    tasks_rename(tasks, thread, head->name);
    return thread;
}

void decode_task_event(struct agent_decoder *decoder, const struct agent_message *message,
                       struct thread *thread)
{
    struct pipeline *pipeline = decoder->pipeline;
    const struct wire_message *head = &message->head;
    if (head->kind == MESSAGE_OBJECTS)
        decode_objects(decoder, message->body, thread);
    else if (head->kind == MESSAGE_BEFORE_EXEC)
        *map_slot(&decoder->exec_threads, head->task.pid) = head->task.tid;
    else if (head->kind == MESSAGE_THREAD_END && pipeline->follows_waits)
        blocked_time_ask_scheduler(&pipeline->blocked, thread);
    else if (head->kind == MESSAGE_PROCESS_END)
        end_other_threads(&pipeline->tasks, thread);
    /* No thread can have run for longer than the collection. */
    if (head->kind >= MESSAGE_THREAD_END && !thread->has_final_clock)
        thread_clocks_add_final(&pipeline->clocks, decoder->last_time, thread->tid,
                                MIN(head->cpu_time, clock_now() - pipeline->origin));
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
