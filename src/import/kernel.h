/* The kernel of another tool's recording: its modules and, if it is the one running here, names. */
#pragma once

#include "collect/stacks.h"
#include "import/perf_header.h"

/* Zeroed is empty. */
struct recorded_kernel {
    struct address_space modules;
    char *anchor_name; /* a symbol, whose address then tells how far the kernel has moved */
    uint64_t anchor_address;
    bool was_compared, has_names;
    uint64_t shift;
};

bool is_running_kernel(struct perf_header *header);
void recorded_kernel_map(struct recorded_kernel *kernel, struct stack_tree *tree,
                         const struct mapping_event *mapping);
uint32_t recorded_kernel_location(struct recorded_kernel *kernel, bool is_running,
                                  struct stack_tree *tree, uint64_t runtime_address);
void recorded_kernel_deinit(struct recorded_kernel *kernel);
