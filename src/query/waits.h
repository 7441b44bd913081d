/* A result's waits, with their objects named, and grouped by any keys. */
#pragma once

#include "base/intern.h"
#include "query/groups.h"
#include "result/threading_rows.h"

struct waits {
    const struct view *view;
    const struct wait_row *ended;
    size_t ended_count;
    VECTOR(struct wait_row) open; /* when the collector was last heard of */
    uint32_t *user_frames;        /* by stack */

    struct intern_table labels, object_keys;
    u32_vector label_by_object;
};

void waits_init(struct waits *waits, const struct view *view);
void waits_deinit(struct waits *waits);

static inline size_t wait_count(const struct waits *waits)
{
    return waits->ended_count + waits->open.count;
}

static inline const struct wait_row *wait_at(const struct waits *waits, size_t index)
{
    return index < waits->ended_count ? &waits->ended[index]
                                      : &waits->open.items[index - waits->ended_count];
}

static inline enum wait_kind kind_of_wait(const struct wait_row *row)
{
    return row->kind < WAIT_KIND_COUNT ? (enum wait_kind)row->kind : WAIT_OTHER;
}

/* A wait that only the program's own design causes. */
static inline bool is_contention(enum wait_kind kind)
{
    return is_lock(kind) || kind == WAIT_BARRIER || kind == WAIT_OPENMP_BARRIER;
}

bool has_waits(const struct profile *profile);

/* Time that shares all that the keys of waits can tell apart. Any index may be NONE. */
struct wait_cell {
    uint32_t frame, stack, thread;
    uint32_t holder_stack, holder_thread;
    uint32_t label, kind;
    uint16_t outcome;
    uint16_t state; /* the caller's own; it is always a key */
    uint64_t time, count;
};

struct wait_cells {
    struct wait_cell *items;
    size_t count, capacity;
};

/* Without its time and count. */
struct wait_cell cell_of_wait(struct waits *waits, const struct wait_row *row);
/* NONE for none. */
uint32_t frame_of_user(const struct waits *waits, uint32_t stack);
/* A text lasts until the next call in this thread. */
struct value wait_cell_value(const struct waits *waits, const struct wait_cell *cell,
                             enum key_id key);

/* Gathers cells. Zeroed is empty. */
struct cell_sums {
    struct wait_cells cells;
    struct intern_table keys;
};

void cell_sums_add(struct cell_sums *sums, struct wait_cell cell);
void cell_sums_deinit(struct cell_sums *sums);
/* Filters and groups them, most time first. A group has the stacks of its largest cell. */
struct wait_cells group_cells(const struct waits *waits, const struct cell_sums *sums,
                              const struct key_list *keys);

/* The same for the waits themselves, with real contention first. */
struct wait_cells group_waits(struct waits *waits, const struct key_list *keys);
