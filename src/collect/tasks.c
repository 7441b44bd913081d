#include "collect/tasks.h"

#include <stdio.h>

#include "base/file.h"
#include "collect/generated_code.h"
#include "result/launcher.h"

struct thread *tasks_find(const struct task_table *tasks, uint32_t tid)
{
    uint32_t index = map_get(&tasks->by_tid, tid);
    return index == NONE ? nullptr : tasks->threads.items[index];
}

static struct process *process_create(uint64_t time, uint32_t pid, const char *name)
{
    struct process *process = allocate(1, sizeof *process);
    *process = (struct process){
        .pid = pid, .recorded_id = NONE, .name = string_copy(name), .start_time = time};
    return process;
}

static void join(struct task_table *tasks, struct thread *thread, struct process *process)
{
    thread->process = process;
    process->known_threads++;
    tasks->live_processes += process->live_threads++ == 0;
    tasks->most_live_processes = MAX(tasks->most_live_processes, tasks->live_processes);
    tasks->live_threads++;
}

static void stop_counting(struct task_table *tasks, struct process *process)
{
    tasks->live_threads--;
    tasks->live_processes -= --process->live_threads == 0;
}

static void release(struct process *process)
{
    if (--process->known_threads)
        return;
    if (process->generated_code)
        process->generated_code->has_ended = true;
    vector_deinit(&process->space);
    free(process->name);
    free(process);
}

static struct thread *add_thread(struct task_table *tasks, uint64_t time, struct process *process,
                                 uint32_t tid, const char *name)
{
    tasks_exit(tasks, tid); /* an earlier owner of the number, whose exit was lost */
    struct thread *thread = allocate(1, sizeof *thread);
    *thread = (struct thread){.tid = tid, .recorded_id = NONE, .task = NONE, .start_time = time};
    snprintf(thread->name, sizeof thread->name, "%s", name);
    thread->index = vector_push(&tasks->threads, thread);
    *map_slot(&tasks->by_tid, tid) = thread->index;
    join(tasks, thread, process);
    return thread;
}

/* A process may outlive its first thread. */
static struct thread *any_live_thread(const struct task_table *tasks, uint32_t pid)
{
    struct thread *first = tasks_find(tasks, pid);
    if (first && !first->has_ended)
        return first;
    vector_for (thread, &tasks->threads)
        if (!(*thread)->has_ended && (*thread)->process->pid == pid)
            return *thread;
    return nullptr;
}

struct thread *tasks_get(struct task_table *tasks, uint64_t time, uint32_t pid, uint32_t tid)
{
    struct thread *thread = tasks_find(tasks, tid);
    if (thread && thread->process->pid == pid)
        return thread;
    AUTO_FREE char *found_name = file_read_text("/proc/%u/task/%u/comm", pid, tid);
    const char *name = found_name ? found_name : "[unknown]";
    struct thread *sibling = any_live_thread(tasks, pid);
    struct process *process = sibling ? sibling->process : process_create(time, pid, name);
    process->maps_in_doubt |= !sibling;
    process->is_older_than_run |= !sibling;
    return add_thread(tasks, time, process, tid, name);
}

void tasks_fork(struct task_table *tasks, uint64_t time, uint32_t pid, uint32_t tid,
                uint32_t parent_pid, uint32_t parent_tid)
{
    const struct thread *parent = tasks_get(tasks, time, parent_pid, parent_tid);
    struct process *process = parent->process;
    if (pid != parent_pid) {
        process = process_create(time, pid, parent->process->name);
        address_space_copy(&process->space, &parent->process->space);
        process->maps_in_doubt = parent->process->maps_in_doubt;
        process->moved_text_checks = parent->process->moved_text_checks;
    }
    add_thread(tasks, time, process, tid, parent->name)->creator_tid = parent_tid;
}

void tasks_exec(struct task_table *tasks, uint64_t time, uint32_t pid, const char *name)
{
    struct process *process = process_create(time, pid, name);
    process->in_exec = true;
    /* Whichever thread called exec is the only one left, and now has the process's number. */
    struct thread *thread = any_live_thread(tasks, pid);
    if (!thread) {
        add_thread(tasks, time, process, pid, name);
        return;
    }
    if (thread->tid != pid) {
        map_remove(&tasks->by_tid, thread->tid);
        thread->tid = pid;
        *map_slot(&tasks->by_tid, pid) = thread->index;
    }
    stop_counting(tasks, thread->process);
    release(thread->process);
    join(tasks, thread, process);
    thread->recorded_id = NONE;
    thread->segment = 0;
    thread->has_given_name = thread->was_armed = false;
    thread->marked_task.count = thread->waits.region_place = thread->waits.open.told.begin = 0;
    thread->waits.pooled_time = thread->waits.counted_pooled_time = 0;
    snprintf(thread->name, sizeof thread->name, "%s", name);
}

static struct thread_record describe(const struct thread *thread, uint64_t end_time)
{
    return (struct thread_record){thread->process->recorded_id, thread->tid,      thread->task,
                                  thread->start_time,           thread->name,     end_time,
                                  thread->creator_tid,          .marked_task = ""};
}

static void record_thread(struct task_table *tasks, const struct thread *thread, uint64_t end_time)
{
    struct thread_record record = describe(thread, end_time);
    recorder_add_thread(tasks->recorder, thread->recorded_id, &record);
}

void tasks_rename(struct task_table *tasks, struct thread *thread, const char *name)
{
    if (thread->has_given_name || !*name ||
        strncmp(thread->name, name, sizeof thread->name - 1) == 0)
        return;
    snprintf(thread->name, sizeof thread->name, "%s", name);
    if (thread->segment == tasks->recorder->segment)
        record_thread(tasks, thread, 0);
}

void tasks_exit(struct task_table *tasks, uint32_t tid)
{
    struct thread *thread = tasks_find(tasks, tid);
    if (thread && !thread->has_ended) {
        thread->has_ended = true;
        thread->end_time = MAX(tasks->now, thread->start_time + 1);
        stop_counting(tasks, thread->process);
    }
}

uint32_t tasks_record_id(struct task_table *tasks, struct thread *thread)
{
    uint64_t segment = tasks->recorder->segment;
    if (thread->segment == segment)
        return thread->recorded_id;
    struct process *process = thread->process;
    if (process->recorded_id == NONE) {
        process->recorded_id = tasks->recorded_processes++;
        if (tasks->finds_ranks)
            launcher_rank_of(process->pid, &process->rank, &process->rank_count);
    }
    if (process->segment != segment) {
        process->segment = segment;
        recorder_add_process(tasks->recorder, process->recorded_id,
                             &(struct process_record){process->pid, process->name, process->rank,
                                                      process->rank_count});
    }
    thread->segment = segment;
    if (thread->recorded_id == NONE)
        thread->recorded_id = tasks->recorded_threads++;
    if (thread->task == NONE)
        thread->task = thread->recorded_id;
    record_thread(tasks, thread, 0);
    return thread->recorded_id;
}

uint32_t tasks_sample_id(struct task_table *tasks, struct thread *thread)
{
    uint32_t id = tasks_record_id(tasks, thread);
    struct buffer *name = &thread->marked_task;
    if (!name->count)
        return id;
    if (tasks->marked_segment != thread->segment) {
        tasks->marked_segment = thread->segment;
        intern_table_deinit(&tasks->marked_keys);
        tasks->marked_keys = (struct intern_table){};
        tasks->marked_ids.count = 0;
    }
    buffer_append(name, &id, sizeof id);
    uint32_t key = intern(&tasks->marked_keys, name->items, name->count);
    name->count -= sizeof id;
    if (key == tasks->marked_ids.count) {
        struct thread_record record = describe(thread, 0);
        record.marked_task = buffer_as_string(name);
        vector_push(&tasks->marked_ids, tasks->recorded_threads);
        recorder_add_thread(tasks->recorder, tasks->recorded_threads++, &record);
    }
    return tasks->marked_ids.items[key];
}

void tasks_record_end(struct task_table *tasks, struct thread *thread)
{
    tasks_record_id(tasks, thread);
    record_thread(tasks, thread, thread->end_time);
}

void tasks_forget(struct task_table *tasks, struct thread *thread)
{
    if (map_get(&tasks->by_tid, thread->tid) == thread->index)
        map_remove(&tasks->by_tid, thread->tid);
    struct thread *moved = tasks->threads.items[--tasks->threads.count];
    if (moved != thread) {
        if (map_get(&tasks->by_tid, moved->tid) == moved->index)
            *map_slot(&tasks->by_tid, moved->tid) = thread->index;
        moved->index = thread->index;
        tasks->threads.items[moved->index] = moved;
    }
    release(thread->process);
    thread_waits_deinit(&thread->waits);
    vector_deinit(&thread->marked_task);
    free(thread);
}

void task_table_deinit(struct task_table *tasks)
{
    while (tasks->threads.count)
        tasks_forget(tasks, vector_last(&tasks->threads));
    vector_deinit(&tasks->threads);
    map_deinit(&tasks->by_tid);
    intern_table_deinit(&tasks->marked_keys);
    vector_deinit(&tasks->marked_ids);
}
