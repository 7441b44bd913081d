#include "profile/finalize.h"

#include <stdatomic.h>

#include "base/file.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "profile/stored_code.h"
#include "result/folder.h"
#include "symbols/resolve.h"
#include "symbols/sources.h"

struct module_task {
    struct resolve_request request;
    struct module_names *names;
    struct module_code *code;
    bool has_new_addresses;
};

struct finalization {
    const struct finalize_options *options;
    VECTOR(struct module_task) tasks;
    atomic_size_t done;
    size_t total;
};

static void count_progress(void *context, size_t addresses)
{
    struct finalization *work = context;
    if (addresses && work->options->on_progress)
        work->options->on_progress(atomic_fetch_add(&work->done, addresses) + addresses,
                                   work->total);
}

static void sort_distinct(u64_vector *values)
{
    vector_sort_by_leading_key(values);
    size_t kept = 0;
    vector_for (value, values)
        if (!kept || values->items[kept - 1] != *value)
            values->items[kept++] = *value;
    values->count = kept;
}

/* One task for each build, however many modules ran it. */
static void gather_addresses(struct finalization *work, const struct recording *recording,
                             struct stored_names *names)
{
    CLEANUP(map_deinit) struct map task_by_names = {};
    AUTO_FREE uint32_t *task_of_module = allocate_indexes(recording->modules.count);
    for (size_t i = 0; i < recording->modules.count; i++) {
        const struct module_record *module = &recording->modules.items[i];
        if (module->kind != MODULE_FILE && module->kind != MODULE_VDSO)
            continue;
        AUTO_FREE char *key = stored_module_key(module);
        struct module_task task = {
            .request = {module->identity, module->path, module->kind == MODULE_VDSO, module->unread,
                        .on_progress = count_progress, .progress_context = work},
            .names = stored_names_for(names, key),
        };
        uint32_t *index = map_slot(&task_by_names, (uintptr_t)task.names);
        if (*index == NONE)
            *index = vector_push(&work->tasks, task);
        task_of_module[i] = *index;
    }
    vector_for (location, &recording->locations) {
        if (task_of_module[location->module] == NONE)
            continue;
        struct module_task *task = &work->tasks.items[task_of_module[location->module]];
        vector_push(&task->request.addresses, location->address);
        task->has_new_addresses |= !names_find(task->names, location->address);
    }
}

static bool could_improve(const struct module_task *task)
{
    if (task->names->best_source < NAMES_FROM_DWARF || !task->names->binary_path)
        return true;
    /* Addresses that came after the files had gone. */
    vector_for (address, &task->request.addresses)
        if (names_find(task->names, *address)->source == NAMES_NONE)
            return true;
    return false;
}

static int by_most_addresses(const void *a, const void *b)
{
    return COMPARE(((const struct module_task *)b)->request.addresses.count,
                   ((const struct module_task *)a)->request.addresses.count);
}

static void keep_needed_tasks(struct finalization *work, bool redo_all)
{
    size_t kept = 0;
    vector_for (task, &work->tasks) {
        if (task->request.addresses.count &&
            (task->has_new_addresses || redo_all ||
             (work->options->scope == FINALIZE_INCOMPLETE && could_improve(task)))) {
            sort_distinct(&task->request.addresses);
            work->total += task->request.addresses.count;
            work->tasks.items[kept++] = *task;
        } else {
            vector_deinit(&task->request.addresses);
        }
    }
    work->tasks.count = kept;
    vector_sort(&work->tasks, by_most_addresses);
}

static void run_task(void *context, size_t index)
{
    struct finalization *work = context;
    struct module_task *task = &work->tasks.items[index];
    resolve_module(&task->request, work->options->plan, task->names, task->code);
    if (work->options->is_own_result)
        stamp_sources(task->code);
}

static void search_inside_result(struct search_plan *plan, const char *result)
{
    static const char *const parts[] = {RESULT_BINARIES, "all", "."};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        AUTO_FREE char *path = result_path(result, parts[i]);
        search_plan_add_folder(plan,
                               (struct search_folder){.path = path,
                                                      .kinds = SEARCH_BINARIES | SEARCH_SYMBOLS,
                                                      .is_recursive = *parts[i] != '.',
                                                      .is_in_result = true});
    }
}

struct error *finalize(const char *result, const struct recording *recording,
                       const struct finalize_options *options, struct stored_names *names,
                       struct error **unsaved)
{
    struct finalization work = {.options = options};
    AUTO_FREE char *code_path = result_path(result, RESULT_CODE);
    gather_addresses(&work, recording, names);
    keep_needed_tasks(&work, options->scope == FINALIZE_INCOMPLETE && access(code_path, F_OK) != 0);

    CLEANUP(stored_code_deinit) struct stored_code code = {};
    bool has_work = work.tasks.count || options->share || names->absorbed.has_unsaved;
    struct error *error = has_work && !options->share ? stored_code_load(&code, result) : nullptr;
    if (has_work && !error) {
        vector_for (task, &work.tasks)
            task->code = stored_code_for(&code, task->names->key);
        search_inside_result(options->plan, result);
        parallel_for(work.tasks.count, run_task, &work);
        /* The names go last: they are what marks an address as done. */
        const char *place = options->share ?: result;
        *unsaved = stored_code_save(&code, place) ?: stored_names_save(names, place);
    }
    vector_for (task, &work.tasks)
        vector_deinit(&task->request.addresses);
    vector_deinit(&work.tasks);
    return error;
}
