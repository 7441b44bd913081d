/* Turns captures into nodes of the tree of stacks, and defines each new one in the recording. */
#pragma once

#include "collect/kernel_symbols.h"
#include "collect/modules.h"
#include "collect/tasks.h"
#include "collect/walked_stacks.h"

/* A thread at the moment of a sample. */
struct capture {
    bool has_registers, is_native; /* not native: a 32-bit program */
    bool is_agents_own;            /* the agent took it of itself, to show its caller */
    struct registers registers;
    struct stack_copy stack;
    bool stack_is_full;            /* the copy stopped at the size asked for */
    const uint64_t *kernel_frames; /* innermost first */
    size_t kernel_frame_count;
    struct agent_walk walk;
    /* Replaces `stack` with the part around that address, if it still can be read. May be null. */
    bool (*copy_around)(struct capture *capture, uint64_t runtime_address);
};

enum code_role {
    CODE_PROGRAM,
    CODE_SYSTEM, /* the kernel and the C library */
    CODE_OPENMP,
    CODE_AGENT, /* left out, unless a sample finds it running */
};

enum code_role code_role_of(const struct module *module);

struct location {
    const struct unwind_rule *rule; /* null until a stack is unwound through it */
    struct module *module;
    uint64_t address;
    uint32_t recorded_id;
    uint8_t role;            /* enum code_role */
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
    uint32_t era; /* counts from 1; a location's index is good within one */

    /* The stack at hand. */
    u32_vector frames; /* innermost first */
    uint64_t innermost_sp, depth;
    bool has_switched;
};

void stack_tree_init(struct stack_tree *tree, struct recorder *recorder,
                     struct module_table *modules);
void stack_tree_deinit(struct stack_tree *tree);

/* For a new segment of the recording. The rules that were found are kept, unless `is_thorough`. */
void stack_tree_forget(struct stack_tree *tree, bool is_thorough);

/* These two give the end of the stack, and leave it at hand. The second has just a caller. */
enum stack_end stack_tree_unwind(struct stack_tree *tree, struct process *process,
                                 struct capture *capture);
enum stack_end stack_tree_unwind_place(struct stack_tree *tree, const struct process *process,
                                       uint64_t return_address);
/*
 * A function that ends by unlocking jumps there, and leaves no frame. Given the registers at its
 * call that locked, this puts that call on the stack at hand if its frame was the next.
 */
void stack_tree_add_departed_frame(struct stack_tree *tree, const struct process *process,
                                   uint64_t return_address, uint64_t sp, uint64_t fp);
/* For a caller that puts a stack at hand by itself. */
uint32_t stack_tree_location(struct stack_tree *tree, struct module *module, uint64_t address);
/* Gives the node of the stack at hand. `parent` is its end, or the node of its callers. */
uint32_t stack_tree_commit(struct stack_tree *tree, uint32_t parent);
void stack_tree_save(const struct stack_tree *tree, enum stack_end end, struct saved_stack *saved);
/* Gives its node; NONE if there is no stack, or it has been forgotten. */
uint32_t stack_tree_restore(struct stack_tree *tree, const struct saved_stack *saved);
/* A node for one call; NONE for an address of 0. */
uint32_t stack_tree_place(struct stack_tree *tree, const struct process *process,
                          uint64_t return_address);

/* Names the kernel's frames so far. With `wait`, even if its symbols are still loading. */
void stack_tree_name_kernel(struct stack_tree *tree, bool wait);
