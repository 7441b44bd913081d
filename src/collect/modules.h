/* The files and other sources of code that the program has mapped. */
#pragma once

#include "collect/globals.h"
#include "result/recorder.h"
#include "unwind/rule_source.h"

/* What a source of samples knows of a new executable mapping. */
struct mapping_event {
    uint32_t pid;
    uint64_t runtime_start, size, file_offset;
    const char *path;
    struct bytes build_id; /* empty if the kernel gave the inode instead */
    uint64_t inode, generation;
    uint64_t date; /* set by the pipeline */
};

struct module {
    struct module_record record;
    uint32_t recorded_id; /* NONE until a stack passes through it */
    uint64_t segment;     /* the last that defined it */
    struct elf_file *file;
    struct rule_source rules;
    struct module_data data;
    struct map locations; /* by address */
    bool rescued, is_snapshot;
    bool is_in_use; /* set for module_table_drop_unused */
    bool is_pinned; /* it is never dropped */
};

struct module_table {
    VECTOR(struct module *) all;
    struct intern_table keys;
    VECTOR(struct module *) by_key;
    uint32_t recorded_count;
    size_t snapshot_bytes, added_since_drop;
    struct arena strings;
    /* For a recording that was made earlier: gives the file, or null and the reason. */
    struct elf_file *(*find_file)(void *finder, const struct module_record *module,
                                  const struct mapping_event *mapping, const char **trouble);
    void *finder;
};

/* Opens the file at first sight, while the process that mapped it can still show the way. */
struct module *module_table_open(struct module_table *table, const struct mapping_event *mapping);
/* Every process of our own kind has the same vDSO as we do. null for any other kind. */
struct elf_file *module_open_own_vdso(const struct mapping_event *mapping);
/* A new module with no file. */
struct module *module_table_add(struct module_table *table, enum module_kind kind,
                                const char *name);
/* The module's number in the recording, whose open segment is made to define it. */
uint32_t module_record_id(struct module_table *table, struct module *module,
                          struct recorder *recorder);
/* Copies into the result each sampled binary that finalize would not find at its path. */
void module_table_rescue(struct module_table *table, const char *result);
/* Closes the modules that are not marked as in use, and clears the marks. */
void module_table_drop_unused(struct module_table *table);
void module_table_deinit(struct module_table *table);
