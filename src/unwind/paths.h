/*
 * Start-up stubs, many PLTs, the tail of clone and much hand-written assembly have no unwind
 * tables. Their rule is found by running the instructions symbolically as far as a return: the
 * registers there, in terms of today's, are the caller's. This is the part that all processors
 * share.
 */
#pragma once

#include "base/map.h"
#include "binary/elf_file.h"
#include "unwind/rule.h"

#define PATH_MOST_SLOTS 16
#define WORD 8
/* How far back the start of a function is looked for. */
#define LONGEST_FUNCTION (16 * KIB)

/* A value in terms of the registers at the start: base + offset, or the word there. */
struct value {
    bool known, loaded;
    uint8_t base; /* by its DWARF number */
    int64_t offset;
};

struct path {
    uint64_t address;
    struct value registers[REGISTER_COUNT]; /* as the processor numbers them */
    struct {
        struct value place, content;
    } slots[PATH_MOST_SLOTS]; /* stack words written along the way */
    size_t slot_count;
    bool just_called;
};

enum progress {
    GOES_ON,
    RETURNS,
    DEAD_END,
};

struct path_search {
    const struct elf_file *file;
    /* Runs one instruction. */
    enum progress (*execute)(struct path_search *search, struct path *path);
    /* Returns false, and leaves the draft alone, if the path has lost track of the caller. */
    bool (*draft_at_end)(struct path_search *search, struct path *path, struct rule_draft *draft);
    uint64_t goal; /* where a path ends; 0 for any return */
    VECTOR(struct path) pending;
    struct map visited;
};

/* Tries the paths from the start until one gives a rule. */
bool path_search_run(struct path_search search, struct path start, struct rule_draft *draft);
enum progress path_jump(struct path_search *search, struct path *path, uint64_t target);
/* Keeps the taken side of a branch for later. */
void path_branch(struct path_search *search, const struct path *path, uint64_t target);

struct value value_plus(struct value value, int64_t amount);
struct value path_load(const struct path *path, struct value place);
void path_store(struct path *path, struct value place, struct value content);

/* Starts the draft afresh, unless the two values cannot make a rule. */
bool draft_frame(struct rule_draft *draft, struct value cfa, struct value return_address);
/*
 * For a path from a function's start, where register `link` had the return address, and the CFA was
 * `cfa_offset` above the stack pointer. The rule is in terms of register `base`, which has `value`.
 */
bool draft_from_saves(struct rule_draft *draft, const struct path *path, uint8_t link,
                      int64_t cfa_offset, uint8_t base, struct value value);
void draft_register(struct rule_draft *draft, uint8_t target, struct value value);
/* For a signal's frame. The function gives where it holds each register. */
void draft_signal_rule(struct rule_draft *draft, struct value (*interrupted)(size_t number));
