/* Turns captures into nodes of the tree of stacks, and defines each new one in the recording. */
#pragma once

#include "collect/kernel_symbols.h"
#include "collect/modules.h"
#include "collect/tasks.h"
#include "unwind/step.h"

/* A thread at the moment of a sample. */
struct capture {
    bool has_registers, is_native; /* not native: a 32-bit program */
    struct registers registers;
    struct stack_copy stack;
    bool stack_is_full;            /* the copy stopped at the size asked for */
    const uint64_t *kernel_frames; /* innermost first */
    size_t kernel_frame_count;
    /* Replaces `stack` with the part around that address, if it still can be read. May be NULL. */
    bool (*copy_around)(struct capture *capture, uint64_t runtime_address);
};

struct location {
    const struct unwind_rule *rule; /* NULL until a stack is unwound through it */
    struct module *module;
    uint64_t address;
    uint32_t recorded_id;
    bool is_credible_caller; /* set once that has been verified */
};

/* Most nodes have one child, which is then found without a hash lookup. */
struct first_child {
    uint32_t location, node;
};

struct stack_tree {
    struct recorder *recorder;
    struct module_table *modules;
    struct module *kernel, *unknown;
    struct kernel_symbols kernel_symbols;
    bool names_kernel_late; /* only when told to wait, and with no table of all its symbols */
    u32_vector unnamed_in_kernel;
    struct intern_table rules;
    VECTOR(struct location) locations;
    VECTOR(struct first_child) first_children; /* by node */
    struct map other_children;                 /* by parent and location */
    u32_vector frames;                         /* the stack at hand, innermost first */
    uint64_t walked_count, cut_count;          /* of stacks */
};

void stack_tree_init(struct stack_tree *tree, struct recorder *recorder,
                     struct module_table *modules);
void stack_tree_deinit(struct stack_tree *tree);

/* For a new segment of the recording. The rules that were found are kept, unless `is_thorough`. */
void stack_tree_forget(struct stack_tree *tree, bool is_thorough);

uint32_t stack_tree_add(struct stack_tree *tree, struct process *process, struct capture *capture);
/* Names the kernel's frames so far. With `wait`, even if its symbols are still loading. */
void stack_tree_name_kernel(struct stack_tree *tree, bool wait);
