#include "base/clock.h"
#include "query/thread_states.h"
#include "report/columns.h"
#include "report/threading_reports.h"

enum {
    FIELD_LIFETIME = FIRST_OWN_FIELD,
    FIELD_STATE,
};

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct thread_life *life = &((const struct thread_lives *)table->data)->items[row];
    if (field < KEY_COUNT)
        return key_value(&group_keys[field], (struct subject){table->view, nullptr, life->thread});
    return time_value(field == FIELD_LIFETIME ? life->lifetime : life->times[field - FIELD_STATE]);
}

struct error *build_threads(struct table *table, const struct report_request *)
{
    static const char *const titles[STATE_COUNT] = {"Running",   "Spinning", "Preempted", "Lock",
                                                    "Condition", "Barrier",  "Join",      "I/O",
                                                    "Sleep",     "Other",    "Paused"};
    TRY(check_has_waits(table->view->profile));
    CLEANUP(waits_deinit) struct waits waits;
    waits_init(&waits, table->view);
    struct thread_lives *lives = table->data = allocate(1, sizeof *lives);
    *lives = find_thread_lives(&waits);
    table->deinit_data = vector_deinit;
    table->row_count = lives->count;
    table->is_long = true;
    table->cell = cell;
    table_add_column(table, "Thread", KEY_THREAD, COLUMN_KEY);
    table_add_column(table, "Lifetime", FIELD_LIFETIME, 0);
    for (int state = 0; state < STATE_COUNT; state++) {
        bool occurs = false;
        vector_for (life, lives)
            occurs |= life->times[state] >= MILLISECOND / 2;
        table_add_column(table, titles[state], FIELD_STATE + state, occurs ? 0 : COLUMN_DETAIL);
    }
    table_add_column(table, "TID", KEY_THREAD_ID, COLUMN_DETAIL);
    table_add_column(table, "PID", KEY_PROCESS_ID, COLUMN_DETAIL);
    return nullptr;
}
