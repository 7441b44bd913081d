/* Tells which global or heap block a data address is in. */
#pragma once

#include "collect/stacks.h"

/* Zeroed is empty. */
struct data_objects {
    struct intern_table sites; /* stacks, in a form that outlasts a segment of the recording */
    VECTOR(void *) heaps;      /* a tsearch tree of live blocks for each process */
    struct map heap_by_pid;
};

/* The stack at hand in `tree`, which ends so, allocated it. */
void data_objects_allocate(struct data_objects *objects, const struct stack_tree *tree,
                           enum stack_end end, uint32_t pid, uint64_t address, uint64_t size);
void data_objects_free(struct data_objects *objects, uint32_t pid, uint64_t address);
/* For an exec or an exit. */
void data_objects_forget_heap(struct data_objects *objects, uint32_t pid);

/* Records the access with its object. Unwinding the capture first shows more of the stack. */
void data_objects_record(struct data_objects *objects, struct stack_tree *tree,
                         const struct process *process, const struct capture *capture,
                         struct access_row access);
void data_objects_deinit(struct data_objects *objects);
