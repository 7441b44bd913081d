/* Names for the code that processes make at run time. Zeroed is empty. */
#pragma once

#include "collect/jit_files.h"
#include "collect/modules.h"

/* One process's. */
struct generated_code {
    struct module *module;
    uint32_t pid, inner_pid; /* the second as the process itself knows it */
    uid_t owner;
    uint64_t start_date;
    int temporary_folder; /* its /tmp, held open: Java writes its map as it exits */
    struct jit_file perf_map, jitdump;
    uint64_t last_reading, next_matching;
    struct symbol_records symbols;
    VECTOR(bool) is_recorded;
    struct arena names;
    bool has_ended;
};

struct generated_code_table {
    VECTOR(struct generated_code *) processes;
};

struct generated_code *generated_code_add(struct generated_code_table *table, struct module *module,
                                          uint32_t pid, uint64_t process_start_date);

/* A runtime announces its jitdump file by mapping it. */
bool is_jitdump_path(const char *path);
void generated_code_open_jitdump(struct generated_code *code, const char *path);

/* Reads what is new in the files. The more often, the better replaced code is told apart. */
void generated_code_read(struct generated_code_table *table, uint64_t origin, uint64_t time);
/* Records the symbols that hold sampled addresses, and forgets the processes that have ended. */
void generated_code_flush(struct generated_code_table *table, struct module_table *modules,
                          struct recorder *recorder, uint64_t origin, uint64_t time, bool is_last);
/* For a new segment of the recording. */
void generated_code_forget_recorded(struct generated_code_table *table);
void generated_code_table_deinit(struct generated_code_table *table);
