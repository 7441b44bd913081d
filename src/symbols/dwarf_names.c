#include "symbols/dwarf_names.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/parallel.h"
#include "base/text.h"
#include "symbols/dwarf_functions.h"
#include "symbols/dwarf_scopes.h"
#include "symbols/line_table.h"
#include "symbols/split_dwarf.h"

/* A libdw handle of its own costs a worker about as much as a few units do. */
#define LEAST_UNITS_PER_WORKER 4

struct unit_task {
    Dwarf_Off die_offset;
    u32_vector addresses; /* indexes, ascending */
};

struct dwarf_job {
    struct resolution *resolution;
    struct debug_sections sections, shared_sections; /* the latter from dwz's common file */
    struct module_files shared_files;
    bool lacks_shared_file;
    struct split_dwarf split;
    struct dwarf_handle first_handle;
    VECTOR(struct unit_task) units;
    atomic_size_t next_unit;
    pthread_mutex_t lock; /* guards the module's code */
};

struct file_ids {
    uint32_t in_names, in_code;
};

struct unit_lines {
    struct line_table table;
    struct file_ids *ids; /* by file number; zero until needed */
};

struct worker {
    struct dwarf_job *job;
    struct dwarf_handle handle, shared_handle;
    struct function_namer namer;
    VECTOR(struct unit_lines *) lines;
    struct map lines_by_unit;
    struct unit_lines *current_lines;
    Dwarf *split_dwarf; /* while a split unit is open */
};

static struct unit_lines *lines_of(struct worker *worker, Dwarf_CU *unit)
{
    Dwarf *owner = dwarf_cu_getdwarf(unit);
    if (owner == worker->split_dwarf)
        return worker->current_lines;
    uint32_t *index = map_slot(&worker->lines_by_unit, (uintptr_t)unit);
    if (*index == NONE) {
        Dwarf_Die root;
        Dwarf_Attribute storage;
        Dwarf_Word offset = UINT64_MAX;
        dwarf_cu_die(unit, &root, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
        dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &storage), &offset);
        struct unit_lines *lines = allocate(1, sizeof *lines);
        line_table_init(&lines->table,
                        owner == worker->handle.dwarf ? &worker->job->sections
                                                      : &worker->job->shared_sections,
                        offset, dwarf_formstring(dwarf_attr(&root, DW_AT_comp_dir, &storage)));
        lines->ids = allocate(lines->table.files.count, sizeof *lines->ids);
        *index = vector_push(&worker->lines, lines);
    }
    return worker->lines.items[*index];
}

static char *file_path(void *context, Dwarf_CU *unit, uint64_t number)
{
    return line_table_path(&lines_of(context, unit)->table, number);
}

static struct file_ids ids_of_file(struct worker *worker, struct unit_lines *lines, uint64_t number)
{
    if (number >= lines->table.files.count)
        return (struct file_ids){};
    struct file_ids *ids = &lines->ids[number];
    if (ids->in_names)
        return *ids;
    AUTO_FREE char *path = line_table_path(&lines->table, number);
    const uint8_t *md5 = lines->table.files.items[number].md5;
    AUTO_FREE char *digits = md5 ? hex_encode((struct bytes){md5, 16}) : nullptr;
    AUTO_FREE char *checksum = digits ? string_format("md5:%s", digits) : nullptr;
    ids->in_names = names_add_string(worker->job->resolution->names, path);
    pthread_mutex_lock(&worker->job->lock);
    ids->in_code = module_code_add_file(worker->job->resolution->code, path ?: "", checksum);
    pthread_mutex_unlock(&worker->job->lock);
    return *ids;
}

static void copy_rows(struct worker *worker, struct resolved_piece *piece)
{
    if (__atomic_exchange_n(&piece->has_rows_claimed, true, __ATOMIC_RELAXED))
        return;
    struct code_piece *code = &piece->code;
    struct line_rows rows = line_table_rows_from(&worker->current_lines->table, code->start);
    for (size_t i = 0; i < rows.count && rows.items[i].address < code->start + code->size; i++) {
        struct code_row row = {
            (uint32_t)subtract_or_zero(rows.items[i].address, code->start),
            ids_of_file(worker, worker->current_lines, rows.items[i].file).in_code,
            rows.items[i].line};
        if (!i || vector_last(&code->rows).line != row.line ||
            vector_last(&code->rows).file != row.file)
            vector_push(&code->rows, row);
    }
}

static uint64_t number_of(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
    Dwarf_Attribute storage;
    dwarf_formudata(dwarf_attr(die, attribute, &storage), &otherwise);
    return otherwise;
}

struct named_scope {
    bool is_done;
    uint32_t function, host_frame;
};

/* An inlined call that DWARF cannot name is left out, and its code counts as its host's. */
static struct named_scope name_scope(struct worker *worker, struct scope_walk *walk,
                                     struct named_scope *named, uint32_t index,
                                     struct symbol_group symbols)
{
    if (named[index].is_done)
        return named[index];
    struct code_scope *scope = &walk->scopes.items[index];
    struct named_scope result = {.is_done = true, .function = NONE, .host_frame = NONE};
    if (scope->host == NONE) {
        result.function = function_namer_add(&worker->namer, &scope->die, symbols);
    } else {
        result = name_scope(worker, walk, named, scope->host, symbols);
        uint32_t callee = function_namer_add(&worker->namer, &scope->die, (struct symbol_group){});
        if (result.function != NONE && callee != NONE) {
            uint64_t file = number_of(&scope->die, DW_AT_call_file, UINT64_MAX);
            struct named_frame call = {
                result.function, ids_of_file(worker, worker->current_lines, file).in_names,
                (uint32_t)number_of(&scope->die, DW_AT_call_line, 0), result.host_frame};
            result.host_frame = names_add_frame(worker->namer.names, call);
            result.function = callee;
        }
    }
    return named[index] = result;
}

static void resolve_scopes(struct worker *worker, const struct unit_task *task, Dwarf_Die *root,
                           uint64_t base_address)
{
    struct resolution *resolution = worker->job->resolution;
    AUTO_VECTOR u64_vector addresses = {};
    vector_for (index, &task->addresses)
        vector_push(&addresses, resolution->addresses.items[*index]);
    CLEANUP(scope_walk_deinit) struct scope_walk walk = {{addresses.items, addresses.count},
                                                         .base_address = base_address};
    scope_walk_run(&walk, root);

    worker->namer.language = dwarf_srclang(root);
    AUTO_FREE struct named_scope *named = allocate(walk.scopes.count, sizeof *named);
    for (size_t i = 0; i < addresses.count; i++) {
        struct resolved_address *outcome = &resolution->outcomes.items[task->addresses.items[i]];
        if (walk.innermost[i] == NONE)
            continue;
        struct named_scope scope =
            name_scope(worker, &walk, named, walk.innermost[i],
                       resolution->pieces.items[outcome->piece].extent.symbols);
        if (scope.function != NONE)
            outcome->frame = names_add_frame(resolution->names,
                                             (struct named_frame){scope.function, outcome->file,
                                                                  outcome->line, scope.host_frame});
    }
}

static void note_missing(struct dwarf_job *job, const char *name)
{
    uint32_t id = names_add_string(job->resolution->names, name);
    __atomic_store_n(&job->resolution->names->missing_part, id, __ATOMIC_RELAXED);
}

static void resolve_lines(struct worker *worker, const struct unit_task *task,
                          enum name_source source)
{
    struct resolution *resolution = worker->job->resolution;
    struct line_table *table = &worker->current_lines->table;
    line_table_decode_rows(table);
    vector_for (index, &task->addresses) {
        struct resolved_address *outcome = &resolution->outcomes.items[*index];
        struct line_rows rows = line_table_rows_from(table, resolution->addresses.items[*index]);
        outcome->source = source;
        if (rows.count) {
            outcome->file = ids_of_file(worker, worker->current_lines, rows.items->file).in_names;
            outcome->line = rows.items->line;
        }
        copy_rows(worker, &resolution->pieces.items[outcome->piece]);
    }
    line_table_drop_rows(table);
}

static void resolve_unit(struct worker *worker, const struct unit_task *task)
{
    struct dwarf_job *job = worker->job;
    Dwarf_Die root;
    if (!dwarf_offdie(worker->handle.dwarf, task->die_offset, &root))
        return;
    worker->current_lines = lines_of(worker, root.cu);
    const char *split_name = split_unit_name(&root);
    struct split_unit split;
    if (!split_name) {
        resolve_lines(worker, task, job->lacks_shared_file ? NAMES_FROM_LINES : NAMES_FROM_DWARF);
        if (!job->lacks_shared_file)
            resolve_scopes(worker, task, &root, 0);
    } else if (split_unit_init(&split, &job->split, &root)) {
        resolve_lines(worker, task, NAMES_FROM_DWARF);
        worker->split_dwarf = split.handle.dwarf;
        resolve_scopes(worker, task, &split.root, split.base_address);
        worker->split_dwarf = nullptr;
        function_namer_reset(&worker->namer);
        split_unit_deinit(&split);
    } else {
        note_missing(job, split_name);
        resolve_lines(worker, task, NAMES_FROM_LINES);
    }
}

static void run_worker(void *context, size_t number)
{
    struct dwarf_job *job = context;
    struct worker worker = {.job = job, .handle = job->first_handle};
    worker.namer = (struct function_namer){
        .names = job->resolution->names, .file_path = file_path, .context = &worker};
    if (number)
        dwarf_handle_init(&worker.handle, &job->sections);
    if (job->shared_files.debug && worker.handle.dwarf) {
        dwarf_handle_init(&worker.shared_handle, &job->shared_sections);
        dwarf_setalt(worker.handle.dwarf, worker.shared_handle.dwarf);
    }
    for (size_t next; worker.handle.dwarf && (next = job->next_unit++) < job->units.count;) {
        resolve_unit(&worker, &job->units.items[next]);
        job->resolution->on_progress(job->resolution->progress_context,
                                     job->units.items[next].addresses.count);
    }

    vector_for (lines, &worker.lines) {
        line_table_deinit(&(*lines)->table);
        free((*lines)->ids);
        free(*lines);
    }
    vector_deinit(&worker.lines);
    map_deinit(&worker.lines_by_unit);
    function_namer_reset(&worker.namer);
    dwarf_handle_deinit(&worker.handle);
    dwarf_handle_deinit(&worker.shared_handle);
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* .debug_aranges would be quicker, but clang leaves it out. */
static void assign_addresses_to_units(struct dwarf_job *job)
{
    const u64_vector *addresses = &job->resolution->addresses;
    AUTO_FREE bool *is_assigned = allocate(addresses->count, sizeof *is_assigned);
    size_t unassigned = addresses->count;
    Dwarf_Die root;
    uint8_t type;
    for (Dwarf_CU *unit = nullptr;
         unassigned && dwarf_get_units(job->first_handle.dwarf, unit, &unit, nullptr, &type, &root,
                                       nullptr) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        struct unit_task task = {.die_offset = dwarf_dieoffset(&root)};
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&root, next, &base, &start, &end)) > 0;) {
            /* Linkers leave discarded code at 0, or at 1 where 0 would end the list. */
            for (size_t i = first_address_from(addresses->items, addresses->count, start);
                 start > 1 && i < addresses->count && addresses->items[i] < end; i++) {
                if (!is_assigned[i])
                    vector_push(&task.addresses, (uint32_t)i);
                is_assigned[i] = true;
            }
        }
        unassigned -= task.addresses.count;
        vector_sort(&task.addresses, by_value);
        if (task.addresses.count)
            vector_push(&job->units, task);
    }
}

/* dwz moves what several debug files have in common into one more. */
static void open_shared_file(struct dwarf_job *job, const struct elf_file *debug_file)
{
    struct cursor link = cursor_over(
        elf_section_bytes(debug_file, elf_file_section(debug_file, ".gnu_debugaltlink")));
    const char *name = cursor_string(&link);
    if (link.overrun)
        return;
    AUTO_FREE char *identity = hex_encode(cursor_take(&link, cursor_remaining(&link)));
    AUTO_FREE char *real_path = realpath(debug_file->path, nullptr);
    AUTO_FREE char *folder = path_folder(real_path ?: debug_file->path);
    AUTO_FREE char *path = path_join(folder, name);
    locate_module_files(job->resolution->plan, (struct wanted_build){identity, path, true},
                        job->resolution->names, &job->shared_files);
    job->lacks_shared_file = !job->shared_files.debug;
    if (job->lacks_shared_file)
        note_missing(job, name);
    else
        debug_sections_init(&job->shared_sections, job->shared_files.debug,
                            DEBUG_SECTIONS_FOR_NAMES);
}

void resolve_from_dwarf(struct resolution *resolution, const struct elf_file *debug_file)
{
    struct dwarf_job job = {.resolution = resolution, .lock = PTHREAD_MUTEX_INITIALIZER};
    debug_sections_init(&job.sections, debug_file, DEBUG_SECTIONS_FOR_NAMES);
    dwarf_handle_init(&job.first_handle, &job.sections);
    if (job.first_handle.dwarf)
        assign_addresses_to_units(&job);
    open_shared_file(&job, debug_file);
    split_dwarf_init(&job.split, resolution->plan, &job.sections, resolution->module_path);

    size_t width = parallel_width(), wanted = 1 + job.units.count / LEAST_UNITS_PER_WORKER;
    parallel_for(MIN(wanted, width), run_worker, &job);

    vector_for (unit, &job.units)
        vector_deinit(&unit->addresses);
    vector_deinit(&job.units);
    split_dwarf_deinit(&job.split);
    debug_sections_deinit(&job.shared_sections);
    module_files_deinit(&job.shared_files);
    debug_sections_deinit(&job.sections);
}
