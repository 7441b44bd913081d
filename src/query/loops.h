/* The loops around a profile's locations: where each is in the source, and what work it does. */
#pragma once

#include "code/instructions.h"
#include "profile/profile.h"

/* In place of a loop, for a location whose code cannot be read. */
#define LOOPS_UNKNOWN (NONE - 1)

struct found_loop {
    uint64_t start;                  /* where it is entered */
    uint32_t parent;                 /* or NONE */
    uint32_t nesting;                /* 1 for the outermost of a function's machine code */
    uint32_t function;               /* the one whose source has it */
    uint32_t inline_depth;           /* how many inlined calls lead to that function */
    uint32_t file, line;             /* 0 if unknown */
    uint64_t times[OPERATION_COUNT]; /* of its own instructions; for the caller to sum */
};

struct location_loop {
    uint32_t loop; /* the innermost, NONE or LOOPS_UNKNOWN */
    enum operation operation;
};

struct found_loops {
    VECTOR(struct found_loop) loops;
    struct location_loop *of_location;
};

/* With `folds_inlined`, a loop of inlined code is at the line of the call. Appends any notices. */
void found_loops_init(struct found_loops *found, const struct profile *profile, bool folds_inlined,
                      string_vector *notices);
void found_loops_deinit(struct found_loops *found);

/* Of a loop's own instructions, without those of the loops and calls in it. */
struct vector_use {
    uint64_t time, vector_time;
    unsigned width; /* in bits, of the vectors with the most time; 0 if none or scalable */
};
struct vector_use vector_use_of(const struct found_loop *loop);
