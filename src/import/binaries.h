/* Finds the files that another tool's recording has mapped. */
#pragma once

#include "collect/modules.h"
#include "symbols/search.h"

struct binary_finder {
    struct search_plan *plan;
    uint64_t latest_date; /* a file that was written after it did not run */
    /* A file that was never finished does not say where it was made, but its inodes may. */
    bool lacks_origin, is_from_here;
    string_vector unverified; /* the names of those that only the user vouches for */
};

/* For module_table.find_file; `context` is a binary_finder. */
struct elf_file *binary_finder_open(void *context, const struct module_record *module,
                                    const struct mapping_event *mapping, const char **trouble);
