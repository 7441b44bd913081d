#include "collect/generated_code.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/sort.h"
#include "base/text.h"

/* File times come from a coarse clock. */
#define DATE_SLACK (20 * MILLISECOND)
/* Matching goes through every symbol, and may take this small a share of the time. */
#define WAIT_PER_MATCHING_TIME 500

static uint64_t last_status_number(uint32_t pid, const char *key, uint64_t otherwise)
{
    AUTO_FREE char *numbers = file_read_field(key, "/proc/%u/status", pid);
    return numbers ? strtoull(strrchr(numbers, '\t') ?: numbers, nullptr, 10) : otherwise;
}

struct generated_code *generated_code_add(struct generated_code_table *table, struct module *module,
                                          uint32_t pid, uint64_t process_start_date)
{
    AUTO_FREE char *folder = string_format("/proc/%u/root/tmp", pid);
    struct generated_code *code = allocate(1, sizeof *code);
    *code = (struct generated_code){
        .module = module,
        .pid = pid,
        .inner_pid = (uint32_t)last_status_number(pid, "NSpid", pid),
        .owner = (uid_t)last_status_number(pid, "Uid", geteuid()),
        .start_date = process_start_date,
        .temporary_folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC),
        .perf_map.descriptor = -1,
        .jitdump.descriptor = -1,
    };
    if (code->temporary_folder < 0)
        code->temporary_folder = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
    vector_push(&table->processes, code);
    return code;
}

/* /tmp is everyone's, and an earlier process may have had the same number. */
static int open_own_file(const struct generated_code *code, int folder, const char *path)
{
    struct stat status;
    if (fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != code->owner ||
        from_timespec(status.st_mtim) + DATE_SLACK < code->start_date)
        return -1;
    return openat(folder, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

bool is_jitdump_path(const char *path)
{
    return starts_with(path_name(path), "jit-") && ends_with(path, ".dump");
}

void generated_code_open_jitdump(struct generated_code *code, const char *path)
{
    AUTO_FREE char *inside = string_format("/proc/%u/root%s", code->pid, path);
    if (code->jitdump.descriptor < 0)
        code->jitdump.descriptor = open_own_file(code, AT_FDCWD, inside);
    if (code->jitdump.descriptor < 0)
        code->jitdump.descriptor = open_own_file(code, AT_FDCWD, path);
}

static void read_files(struct generated_code *code, uint64_t origin, uint64_t time, bool is_last)
{
    struct jit_reading reading = {code->last_reading, time, origin, &code->symbols, &code->names};
    code->last_reading = time;
    /* A runtime that writes both says the same in both, and only the jitdump has times. */
    if (code->jitdump.descriptor >= 0) {
        jit_file_read_jitdump(&code->jitdump, &reading);
        return;
    }
    char name[32];
    snprintf(name, sizeof name, "perf-%u.map", code->inner_pid);
    struct stat status;
    if (code->perf_map.descriptor >= 0 && fstat(code->perf_map.descriptor, &status) == 0 &&
        (!status.st_nlink || (uint64_t)status.st_size < code->perf_map.offset)) {
        jit_file_read_perf_map(&code->perf_map, &reading, false);
        jit_file_close(&code->perf_map); /* it is being written afresh */
    }
    if (code->perf_map.descriptor < 0)
        code->perf_map.descriptor = open_own_file(code, code->temporary_folder, name);
    if (code->perf_map.descriptor >= 0)
        jit_file_read_perf_map(&code->perf_map, &reading, is_last);
}

void generated_code_read(struct generated_code_table *table, uint64_t origin, uint64_t time)
{
    vector_for (code, &table->processes)
        read_files(*code, origin, time, false);
}

static void record_sampled_symbols(struct generated_code *code, struct recorder *recorder)
{
    const struct map *locations = &code->module->locations;
    AUTO_VECTOR VECTOR(struct { uint64_t address; }) sampled = {};
    for (size_t i = 0; i < locations->capacity; i++)
        if (locations->entries[i].used)
            vector_push(&sampled, {locations->entries[i].key});
    vector_sort_by_leading_key(&sampled);
    vector_extend(&code->is_recorded, code->symbols.count - code->is_recorded.count);
    for (size_t i = 0; i < code->symbols.count; i++) {
        struct symbol_record *symbol = &code->symbols.items[i];
        size_t before_end =
            code->is_recorded.items[i]
                ? 0
                : vector_count_up_to(&sampled, address, symbol->start + symbol->size - 1);
        if (before_end && sampled.items[before_end - 1].address >= symbol->start) {
            symbol->module = code->module->recorded_id;
            recorder_add_symbol(recorder, symbol);
            code->is_recorded.items[i] = true;
        }
    }
}

static void generated_code_destroy(struct generated_code *code)
{
    jit_file_close(&code->perf_map);
    jit_file_close(&code->jitdump);
    close_at(&code->temporary_folder);
    vector_deinit(&code->symbols);
    vector_deinit(&code->is_recorded);
    arena_deinit(&code->names);
    free(code);
}

void generated_code_flush(struct generated_code_table *table, struct module_table *modules,
                          struct recorder *recorder, uint64_t origin, uint64_t time, bool is_last)
{
    size_t kept = 0;
    vector_for (each, &table->processes) {
        struct generated_code *code = *each;
        bool ends = is_last || code->has_ended;
        read_files(code, origin, time, ends);
        uint64_t start = clock_now();
        if (code->module->recorded_id != NONE && (ends || start >= code->next_matching)) {
            module_record_id(modules, code->module, recorder);
            record_sampled_symbols(code, recorder);
            code->next_matching = start + (clock_now() - start) * WAIT_PER_MATCHING_TIME;
        }
        if (code->has_ended)
            generated_code_destroy(code);
        else
            table->processes.items[kept++] = code;
    }
    table->processes.count = kept;
}

void generated_code_forget_recorded(struct generated_code_table *table)
{
    vector_for (code, &table->processes) {
        (*code)->is_recorded.count = 0;
        (*code)->next_matching = 0;
    }
}

void generated_code_table_deinit(struct generated_code_table *table)
{
    vector_for (code, &table->processes)
        generated_code_destroy(*code);
    vector_deinit(&table->processes);
}
