#include "collect/pipeline.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/kallsyms_excerpt.h"
#include "collect/machine.h"
#include "collect/moved_text.h"
#include "result/folder.h"

/* Each holds a file mapped, with its unwind tables. */
#define MOST_NEW_MODULES 256

struct error *pipeline_init(struct pipeline *pipeline, const struct collect_request *request,
                            const char *result, const struct run_facts *facts, uint64_t origin)
{
    *pipeline = (struct pipeline){
        .result = result,
        .origin = origin,
        .start_date = facts->start_date,
        .cpu_time_at_start = clock_read(CLOCK_PROCESS_CPUTIME_ID),
        .tasks.recorder = &pipeline->recorder,
        .follows_waits = request->follows_waits,
        .waits = {&pipeline->stacks, &pipeline->tasks, &pipeline->rows, origin,
                  .is_paused = request->starts_paused},
        .blocked = {&pipeline->waits, !equal(facts->sampler, SAMPLER_NAME_IN_PROCESS),
                    &pipeline->progress.lost_wait_events, .explained_until = UINT64_MAX},
        .clocks = {.tasks = &pipeline->tasks,
                   .interval = facts->interval,
                   .is_paused = request->starts_paused,
                   .polls_nothing = request->is_system_wide || request->has_cpu_mask},
    };
    AUTO_FREE char *path = result_recording_path(result, (uint32_t)facts->rank);
    TRY(recorder_init(&pipeline->recorder, path));
    recorder_add_facts(&pipeline->recorder, facts);
    limiter_init(&pipeline->limiter, &pipeline->recorder, facts, request->data_limit);
    if (request->recording_stream)
        TRY(limiter_stream_to(&pipeline->limiter, request->recording_stream));
    stack_tree_init(&pipeline->stacks, &pipeline->recorder, &pipeline->modules);
    /* A ring buffer's segments end too often to read the kernel's list for each. */
    pipeline->stacks.names_kernel_late =
        request->spares_memory && !pipeline->limiter.plan.kept_time && !kallsyms_is_hidden();
    return table_supply_init(&pipeline->unwind_tables, request->unwind_tables, request->notify);
}

void pipeline_deinit(struct pipeline *pipeline)
{
    limiter_deinit(&pipeline->limiter);
    data_objects_deinit(&pipeline->objects);
    deep_stacks_deinit(&pipeline->deep);
    row_buffer_deinit(&pipeline->rows);
    wait_log_deinit(&pipeline->waits);
    vector_deinit(&pipeline->blocked.window);
    region_log_deinit(&pipeline->regions);
    stack_tree_deinit(&pipeline->stacks);
    task_table_deinit(&pipeline->tasks);
    generated_code_table_deinit(&pipeline->generated);
    module_table_deinit(&pipeline->modules);
    table_supply_deinit(&pipeline->unwind_tables);
    recorder_deinit(&pipeline->recorder);
}

static bool is_anonymous(const char *path)
{
    return (*path != '/' && !equal(path, "[vdso]")) || starts_with(path, "//") ||
           starts_with(path, "/dev/zero") || starts_with(path, "/anon_hugepage") ||
           starts_with(path, "/SYSV");
}

/* The kernel cuts a process's name short. Its first mapping is the program, with the rest. */
static void complete_name(struct process *process, const char *program_path)
{
    const char *name = path_name(program_path);
    if (!process->space.count && strlen(process->name) == TASK_NAME_SIZE - 1 &&
        starts_with(name, process->name)) {
        free(process->name);
        process->name = string_copy(name);
    }
}

static struct generated_code *generated_code_of(struct pipeline *pipeline, struct process *process)
{
    if (!process->generated_code)
        process->generated_code = generated_code_add(
            &pipeline->generated,
            module_table_add(&pipeline->modules, MODULE_GENERATED, "[generated code]"),
            process->pid,
            process->is_older_than_run ? 0 : pipeline->start_date + process->start_time);
    return process->generated_code;
}

static void add_mapping(struct pipeline *pipeline, struct process *process,
                        const struct mapping_event *event)
{
    if (equal(event->path, "[vsyscall]"))
        return;
    if (is_jitdump_path(event->path)) {
        generated_code_open_jitdump(generated_code_of(pipeline, process), event->path);
        return;
    }
    struct mapping mapping = {.runtime_start = event->runtime_start,
                              .runtime_end = event->runtime_start + event->size};
    if (!is_anonymous(event->path))
        mapping.module = module_table_open(&pipeline->modules, event);
    /* Run-time compilers also keep their code in memfds, which are not ELF files. */
    if (mapping.module && (mapping.module->file || !starts_with(event->path, "/memfd:"))) {
        uint64_t address = event->file_offset;
        if (mapping.module->file)
            elf_file_address_of(mapping.module->file, event->file_offset, event->size, &address);
        mapping.bias = event->runtime_start - address;
        mapping.module->rules.supply = &pipeline->unwind_tables;
        complete_name(process, mapping.module->record.path);
    } else {
        mapping.module = generated_code_of(pipeline, process)->module;
    }
    if (mapping.module->file)
        address_space_insert(&process->space, mapping);
    else
        moved_text_insert(process, mapping);
}

void pipeline_advance(struct pipeline *pipeline, uint64_t time)
{
    if (pipeline->catch_up)
        pipeline->catch_up(pipeline->catch_up_context, time);
    pipeline->tasks.now = time;
}

void pipeline_switch(struct pipeline *pipeline, uint64_t time, uint32_t tid, enum switch_kind kind)
{
    struct thread *thread = tasks_find(&pipeline->tasks, tid);
    if (thread)
        blocked_time_switch(&pipeline->blocked, thread, time, kind);
}

void pipeline_name_code(struct pipeline *pipeline, struct process *process,
                        struct symbol_record symbol)
{
    struct generated_code *code = generated_code_of(pipeline, process);
    symbol.name = arena_string(&code->names, symbol.name);
    vector_push(&code->symbols, symbol);
}

void pipeline_map(struct pipeline *pipeline, uint64_t time, uint32_t tid,
                  struct mapping_event event)
{
    event.date = pipeline->start_date + time;
    add_mapping(pipeline, tasks_get(&pipeline->tasks, time, event.pid, tid)->process, &event);
}

/* If the process has gone, it is left with no mappings: unknown is better than wrong. */
static void reread_mappings(struct pipeline *pipeline, struct process *process, uint32_t tid)
{
    process->maps_in_doubt = false;
    process->space.count = 0;
    AUTO_FREE char *maps = file_read_text("/proc/%u/task/%u/maps", process->pid, tid);
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        struct mapping_event event = {.pid = process->pid, .date = UINT64_MAX};
        uint64_t end;
        char permissions[5];
        int path_at = 0;
        // NOLINTNEXTLINE(*-err34-c,*-to-number-conversion): the kernel wrote these numbers
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                   &event.runtime_start, &end, permissions, &event.file_offset, &event.inode,
                   &path_at) != 5 ||
            permissions[2] != 'x')
            continue;
        event.size = end - event.runtime_start;
        event.path = line + path_at;
        add_mapping(pipeline, process, &event);
    }
}

void pipeline_adopt(struct pipeline *pipeline, uint32_t pid, uint32_t tid)
{
    struct thread *thread = tasks_get(&pipeline->tasks, 0, pid, tid);
    thread_clocks_adopt(&pipeline->clocks, thread);
    if (thread->process->maps_in_doubt)
        reread_mappings(pipeline, thread->process, tid);
}

enum stack_end pipeline_unwind(struct pipeline *pipeline, struct thread *thread,
                               struct capture *capture)
{
    if (thread->process->maps_in_doubt)
        reread_mappings(pipeline, thread->process, thread->tid);
    moved_text_check(thread->process, thread->tid);
    enum stack_end end = stack_tree_unwind(&pipeline->stacks, thread->process, capture);
    return region_log_graft(&pipeline->regions, &pipeline->stacks, thread, end);
}

static bool is_in_agent(const struct thread *thread, const struct capture *capture)
{
    const struct mapping *mapping =
        address_space_find(&thread->process->space, capture->registers.values[REGISTER_PC]);
    return capture->has_registers && mapping && code_role_of(mapping->module) == CODE_AGENT;
}

void pipeline_sample(struct pipeline *pipeline, uint64_t time, uint32_t pid, uint32_t tid,
                     struct capture *capture)
{
    struct thread *thread = tasks_get(&pipeline->tasks, time, pid, tid);
    pipeline->samples++;
    pipeline->progress.copied_stack_bytes += capture->stack.bytes.size;
    if ((!capture->kernel_frame_count || (thread->was_armed && is_in_agent(thread, capture))) &&
        deep_stacks_defer(&pipeline->deep, thread, time))
        return;
    enum stack_end end = pipeline_unwind(pipeline, thread, capture);
    recorder_add_sample(&pipeline->recorder, time, tasks_sample_id(&pipeline->tasks, thread),
                        stack_tree_commit(&pipeline->stacks, end));
    pipeline->cut_stacks += end != STACK_WHOLE;
    deep_stacks_review(&pipeline->deep, thread, end);
}

void pipeline_lose_mappings(struct pipeline *pipeline, uint64_t count)
{
    pipeline->progress.lost_mappings += count;
    vector_for (thread, &pipeline->tasks.threads)
        (*thread)->process->maps_in_doubt = true;
}

static void drop_unmapped_modules(struct pipeline *pipeline)
{
    pipeline->stacks.kernel->is_in_use = pipeline->stacks.unknown->is_in_use = true;
    vector_for (code, &pipeline->generated.processes)
        (*code)->module->is_in_use = true;
    vector_for (thread, &pipeline->tasks.threads) {
        vector_for (mapping, &(*thread)->process->space) {
            mapping->module->is_in_use = true;
            if (mapping->replaced)
                mapping->replaced->is_in_use = true;
        }
    }
    module_table_drop_unused(&pipeline->modules);
}

/* A segment refers to nothing before it, so what the last one defined can be forgotten. */
static void begin_segment_if_due(struct pipeline *pipeline, uint64_t time)
{
    struct segment_size size = pipeline->recorder.filled;
    /* Live threads are defined again in the next, so they are no reason to start it. */
    size.threads = subtract_or_zero(size.threads, 2 * pipeline->tasks.threads.count);
    bool is_thorough =
        pipeline->modules.added_since_drop > MOST_NEW_MODULES ||
        segment_is_full((struct segment_size){.locations = pipeline->stacks.locations.count});
    bool is_due =
        is_thorough || segment_is_full(size) || limiter_wants_segment(&pipeline->limiter, time);
    /* A label must be in the segment of its location. */
    if (is_due && pipeline->stacks.names_kernel_late)
        stack_tree_name_kernel(&pipeline->stacks, true);
    if (!is_due || pipeline->stacks.unnamed_in_kernel.count)
        return;
    limiter_begin_segment(&pipeline->limiter, time);
    stack_tree_forget(&pipeline->stacks, is_thorough);
    generated_code_forget_recorded(&pipeline->generated);
    if (is_thorough)
        drop_unmapped_modules(pipeline);
    vector_for (thread, &pipeline->tasks.threads)
        tasks_record_id(&pipeline->tasks, *thread);
    if (pipeline->limiter.plan.kept_time) {
        thread_clocks_record_all(&pipeline->clocks, time);
        recorder_seal(&pipeline->recorder, &pipeline->progress, nullptr);
    }
}

struct error *pipeline_flush(struct pipeline *pipeline, uint64_t time, uint64_t cpu_time,
                             uint64_t sweep_deadline, const struct end_record *end)
{
    deep_stacks_flush(&pipeline->deep, end);
    if (pipeline->follows_waits) {
        blocked_time_flush(&pipeline->blocked, time, end);
        wait_log_flush(&pipeline->waits, end);
    }
    row_buffer_flush(&pipeline->rows, &pipeline->recorder);
    uint64_t sampled_time = pipeline->samples * pipeline->clocks.interval;
    thread_clocks_start_sweep(&pipeline->clocks, subtract_or_zero(cpu_time, sampled_time), end);
    thread_clocks_continue_sweep(&pipeline->clocks, time, sweep_deadline);
    generated_code_flush(&pipeline->generated, &pipeline->modules, &pipeline->recorder,
                         pipeline->origin, time, end);
    stack_tree_name_kernel(&pipeline->stacks, end);

    pipeline->progress.time = time;
    pipeline->progress.cpu_time = cpu_time;
    pipeline->progress.collector_cpu_time =
        clock_read(CLOCK_PROCESS_CPUTIME_ID) - pipeline->cpu_time_at_start;
    pipeline->progress.collector_peak_memory = own_peak_memory();
    recorder_seal(&pipeline->recorder, &pipeline->progress, end);
    TRY(end ? limiter_finish(&pipeline->limiter, time) : limiter_write(&pipeline->limiter));
    module_table_rescue(&pipeline->modules, pipeline->result);
    if (!end)
        begin_segment_if_due(pipeline, time);
    return nullptr;
}
