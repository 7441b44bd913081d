/* Finds the files of one build. A file of any other build is never used. */
#pragma once

#include "binary/elf_file.h"
#include "symbols/names.h"
#include "symbols/search.h"

/* Any of the three may be null, and they may be one file. */
struct module_files {
    struct elf_file *binary;  /* has the code */
    struct elf_file *symbols; /* has the full symbol table */
    struct elf_file *debug;   /* has DWARF */
    VECTOR(struct elf_file *) owned;
};

struct wanted_build {
    const char *identity;
    const char *path; /* where it was; not absolute if it was no file */
    bool needs_only_dwarf;
};

/* Each place tried is noted in `names`. */
void locate_module_files(struct search_plan *plan, struct wanted_build wanted,
                         struct module_names *names, struct module_files *files);
void module_files_deinit(struct module_files *files);
