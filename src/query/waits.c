#include "query/waits.h"

#include <ctype.h>

#include "base/text.h"
#include "query/regions.h"
#include "query/runtime.h"
#include "query/user_code.h"
#include "symbols/demangle.h"

#define CRITICAL_PREFIX ".gomp_critical_user_"
/* Contention for less of the run than this does not go before other waits. */
#define NOTABLE_CONTENTION 0.01

static const char *wait_kind_name(enum wait_kind kind)
{
    static const char *const names[WAIT_KIND_COUNT] = {
        [WAIT_NONE] = "",
        [WAIT_MUTEX] = "mutex",
        [WAIT_RWLOCK] = "rwlock",
        [WAIT_SPINLOCK] = "spinlock",
        [WAIT_OPENMP_LOCK] = "OpenMP lock",
        [WAIT_BARRIER] = "barrier",
        [WAIT_OPENMP_BARRIER] = "OpenMP barrier",
        [WAIT_CONDITION] = "condition",
        [WAIT_SEMAPHORE] = "semaphore",
        [WAIT_FUTEX] = "futex",
        [WAIT_JOIN] = "join",
        [WAIT_IO] = "I/O",
        [WAIT_SLEEP] = "sleep",
        [WAIT_OPENMP_IDLE] = "OpenMP idle",
        [WAIT_OTHER] = "other",
    };
    return names[kind];
}

bool has_waits(const struct profile *profile)
{
    return equal(profile->facts.analysis, "threading") || profile->series[SERIES_WAITS].count;
}

void waits_init(struct waits *waits, const struct view *view)
{
    const struct profile *profile = view->profile;
    const u64_vector *ended = &profile->series[SERIES_WAITS];
    *waits = (struct waits){view, (const struct wait_row *)ended->items,
                            ended->count * sizeof(uint64_t) / sizeof(struct wait_row),
                            .user_frames = find_user_frames(view)};
    AUTO_FREE const struct wait_row **last = allocate(profile->threads.count, sizeof(void *));
    series_for (const struct wait_row, row, &profile->series[SERIES_OPEN_WAITS])
        if (row->thread != NONE)
            last[profile->threads.items[row->thread].task] = row;
    for (size_t i = 0; i < profile->threads.count; i++) {
        if (!last[i] || !last[i]->kind)
            continue;
        struct wait_row row = *last[i];
        row.duration = row.span = subtract_or_zero(profile->threads.items[i].end_time, row.time);
        row.count = 1;
        vector_push(&waits->open, row);
    }
}

void waits_deinit(struct waits *waits)
{
    vector_deinit(&waits->open);
    free(waits->user_frames);
    intern_table_deinit(&waits->labels);
    intern_table_deinit(&waits->object_keys);
    vector_deinit(&waits->label_by_object);
}

static uint32_t stack_of(const struct waits *waits, uint64_t node)
{
    return node == NONE ? NONE : waits->view->unfiltered_stack_of_node[node];
}

uint32_t frame_of_user(const struct waits *waits, uint32_t stack)
{
    if (stack == NONE)
        return NONE;
    if (waits->user_frames[stack] != NONE)
        return waits->user_frames[stack];
    const struct view *view = waits->view;
    const struct profile_module *module =
        &view->profile->modules.items[view_function_of(view, view_leaf(view, stack))->module];
    return is_agent_module(view->profile, module) ? NONE : view->stacks.items[stack].frame;
}

/* A symbol, perhaps with the offset into it; or else the name that the program gave. */
static void spell_name(struct buffer *out, const char *name)
{
    const char *offset = strrchr(name, '+');
    size_t length = offset && isdigit(offset[1]) ? (size_t)(offset - name) : strlen(name);
    AUTO_FREE char *symbol = string_copy_part(name, length);
    char *suffix = strrchr(symbol, '.');
    if (starts_with(symbol, CRITICAL_PREFIX)) {
        const char *section = symbol + strlen(CRITICAL_PREFIX);
        buffer_format(out, "omp critical%s%.*s", *section == '.' ? "" : " ",
                      (int)strcspn(section, "."), section);
    } else if (equal(symbol, "omp_critical") || equal(symbol, "omp_atomic") ||
               equal(symbol, "omp_ordered")) {
        buffer_format(out, "omp %s", symbol + strlen("omp_"));
    } else if (is_mangled(symbol) || strstr(symbol, "_MOD_")) {
        CLEANUP(readable_name_deinit) struct readable_name readable = demangle(symbol, false);
        text_make_printable(out, readable.name);
    } else {
        /* GCC numbers the static variables of functions. */
        bool is_numbered = suffix && isdigit(suffix[1]) && !strchr(symbol, ' ');
        buffer_append(out, symbol, is_numbered ? (size_t)(suffix - symbol) : length);
    }
    buffer_text(out, name + length);
}

static void spell_label(struct buffer *out, const struct waits *waits, const struct wait_row *row)
{
    enum wait_kind kind = kind_of_wait(row);
    uint32_t origin = stack_of(waits, row->origin),
             use = frame_of_user(waits, stack_of(waits, row->node));
    uint32_t maker = origin == NONE ? NONE : waits->user_frames[origin];
    const struct region_row *region =
        kind == WAIT_OPENMP_BARRIER ? region_at(waits->view->profile, row->origin) : nullptr;
    if (row->name && kind != WAIT_JOIN) {
        spell_name(out, profile_text(waits->view->profile, (text_id)row->name));
    } else if (region) {
        buffer_text(out, "barrier of ");
        spell_region(out, waits->view, region);
    } else if (maker != NONE && kind != WAIT_OPENMP_IDLE) {
        buffer_format(out, "%s made in ", wait_kind_name(kind));
        describe_frame(out, waits->view, maker);
    } else if (row->object && use != NONE && kind != WAIT_JOIN) {
        buffer_format(out, "%s first used in ", wait_kind_name(kind));
        describe_frame(out, waits->view, use);
    } else {
        buffer_format(out, "[%s]", wait_kind_name(kind));
    }
}

static uint32_t label_of(struct waits *waits, const struct wait_row *row)
{
    const struct profile *profile = waits->view->profile;
    uint64_t process = row->thread == NONE ? NONE : profile->threads.items[row->thread].process;
    uint64_t key[] = {row->kind, row->name, row->origin, row->name ? 0 : row->object,
                      row->object && !row->name ? process : 0};
    uint32_t object = intern(&waits->object_keys, key, sizeof key);
    if (object == waits->label_by_object.count) {
        AUTO_BUFFER struct buffer label = {};
        spell_label(&label, waits, row);
        vector_push(&waits->label_by_object,
                    intern_string(&waits->labels, buffer_as_string(&label)));
    }
    return waits->label_by_object.items[object];
}

struct wait_cell cell_of_wait(struct waits *waits, const struct wait_row *row)
{
    uint32_t stack = stack_of(waits, row->node);
    /* A thread at the end of a region has left its code. */
    bool is_in_runtime = (row->kind == WAIT_OPENMP_BARRIER || row->kind == WAIT_OPENMP_IDLE) &&
                         (stack == NONE || waits->user_frames[stack] == NONE);
    return (struct wait_cell){
        frame_of_user(waits, is_in_runtime ? stack_of(waits, row->origin) : stack),
        stack,
        (uint32_t)row->thread,
        stack_of(waits, row->waker_node),
        (uint32_t)row->waker,
        label_of(waits, row),
        kind_of_wait(row),
        .outcome = (uint16_t)row->outcome};
}

static struct value value_of_place(const struct view *view, uint32_t frame, uint32_t thread,
                                   enum key_id key)
{
    if ((group_keys[key].is_of_thread ? thread : frame) == NONE)
        return UNKNOWN_VALUE;
    return key_value(
        &group_keys[key],
        (struct subject){view, frame == NONE ? nullptr : &view->frames.items[frame], thread});
}

struct value wait_cell_value(const struct waits *waits, const struct wait_cell *cell,
                             enum key_id key)
{
    static thread_local char callers[4 * KIB];
    const struct view *view = waits->view;
    bool may_have_holder = (cell->kind && has_waker(cell->kind)) || cell->holder_thread != NONE;
    bool is_of_holder = key == KEY_HOLDER || key == KEY_HOLDER_THREAD || key == KEY_HOLDER_STACK;
    if (is_of_holder && may_have_holder && cell->holder_thread == NONE &&
        cell->outcome != WAIT_ENDED && !is_lock(cell->kind))
        return text_value(cell->outcome == WAIT_TIMED_OUT ? "[timeout]" : "[never woken]");
    switch (key) {
    case KEY_SYNC_OBJECT:
        return cell->label == NONE ? BLANK_VALUE
                                   : text_value(interned(&waits->labels, cell->label));
    case KEY_WAIT_TYPE:
        return cell->kind ? text_value(wait_kind_name(cell->kind)) : BLANK_VALUE;
    case KEY_HOLDER:
        return may_have_holder ? value_of_place(view, frame_of_user(waits, cell->holder_stack),
                                                NONE, KEY_FUNCTION)
                               : BLANK_VALUE;
    case KEY_HOLDER_THREAD:
        return may_have_holder ? value_of_place(view, NONE, cell->holder_thread, KEY_THREAD)
                               : BLANK_VALUE;
    case KEY_STACK:
    case KEY_HOLDER_STACK: {
        uint32_t stack = key == KEY_STACK ? cell->stack : cell->holder_stack;
        if (stack == NONE)
            return key == KEY_STACK || may_have_holder ? UNKNOWN_VALUE : BLANK_VALUE;
        AUTO_BUFFER struct buffer text = {};
        describe_stack(&text, view, stack, 0);
        size_t length = text_fitting(buffer_as_string(&text), sizeof callers / 4 - 1);
        *(char *)mempcpy(callers, text.items, MIN(length, sizeof callers - 1)) = '\0';
        return text_value(callers);
    }
    default:
        return value_of_place(view, cell->frame, cell->thread, key);
    }
}

void cell_sums_add(struct cell_sums *sums, struct wait_cell cell)
{
    uint32_t index = intern(&sums->keys, &cell, offsetof(struct wait_cell, time));
    if (index == sums->cells.count) {
        vector_push(&sums->cells, cell);
    } else {
        sums->cells.items[index].time += cell.time;
        sums->cells.items[index].count += cell.count;
    }
}

void cell_sums_deinit(struct cell_sums *sums)
{
    vector_deinit(&sums->cells);
    intern_table_deinit(&sums->keys);
}

static bool cell_matches(const struct waits *waits, const struct wait_cell *cell,
                         const struct filter *filter)
{
    enum key_id key = key_id_of(filter->key);
    uint32_t frame = key == KEY_HOLDER ? frame_of_user(waits, cell->holder_stack) : cell->frame;
    uint32_t thread = key == KEY_HOLDER_THREAD ? cell->holder_thread : cell->thread;
    key = key == KEY_HOLDER ? KEY_FUNCTION : key == KEY_HOLDER_THREAD ? KEY_THREAD : key;
    if (group_keys[key].is_of_wait) {
        struct value value = wait_cell_value(waits, cell, key);
        const char *scope_end =
            value.kind == VALUE_TEXT && key == KEY_SYNC_OBJECT ? strrchr(value.text, ':') : nullptr;
        return (value.kind == VALUE_TEXT && strcasecmp(value.text, filter->value) == 0) ||
               (scope_end && strcasecmp(scope_end + 1, filter->value) == 0);
    }
    const struct view *view = waits->view;
    return (group_keys[key].is_of_thread ? thread : frame) != NONE &&
           key_matches(
               &group_keys[key],
               (struct subject){view, frame == NONE ? nullptr : &view->frames.items[frame], thread},
               filter->value);
}

static bool cell_is_shown(const struct waits *waits, const struct wait_cell *cell)
{
    const struct view_options *options = waits->view->options;
    vector_for (filter, &options->filters) {
        bool matches = false;
        vector_for (other, &options->filters)
            matches |= is_alternative(filter, other) && cell_matches(waits, cell, other);
        if (matches == filter->excludes)
            return false;
    }
    return true;
}

static void add_identity(struct buffer *out, const struct waits *waits,
                         const struct wait_cell *cell, const struct group_key *key)
{
    const struct view *view = waits->view;
    if (key->is_of_wait) {
        struct value value = wait_cell_value(waits, cell, key_id_of(key));
        buffer_varint(out, key_id_of(key) == KEY_SYNC_OBJECT ? cell->kind : value.kind);
        buffer_string(out, value.kind == VALUE_TEXT ? value.text : "");
    } else if ((key->is_of_thread ? cell->thread : cell->frame) == NONE) {
        buffer_varint(out, UINT64_MAX);
    } else {
        buffer_varint(
            out, key_identity(
                     key, (struct subject){
                              view, key->is_of_thread ? nullptr : &view->frames.items[cell->frame],
                              cell->thread}));
    }
}

static int by_most_time(const void *a, const void *b)
{
    const struct wait_cell *left = a, *right = b;
    return COMPARE(right->time, left->time)
               ?: memcmp(left, right, offsetof(struct wait_cell, time));
}

struct wait_cells group_cells(const struct waits *waits, const struct cell_sums *sums,
                              const struct key_list *keys)
{
    AUTO_VECTOR struct wait_cells shown = {};
    vector_for (cell, &sums->cells)
        if ((cell->time || cell->count) && cell_is_shown(waits, cell))
            vector_push(&shown, *cell);
    vector_sort(&shown, by_most_time);
    struct wait_cells groups = {};
    CLEANUP(intern_table_deinit) struct intern_table identities = {};
    AUTO_BUFFER struct buffer identity = {};
    vector_for (cell, &shown) {
        identity.count = 0;
        buffer_varint(&identity, cell->state);
        for (size_t i = 0; i < keys->count; i++)
            add_identity(&identity, waits, cell, keys->items[i]);
        uint32_t index = intern(&identities, identity.items, identity.count);
        if (index == groups.count) {
            vector_push(&groups, *cell);
        } else {
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an identity has its group
            groups.items[index].time += cell->time;
            groups.items[index].count += cell->count;
        }
    }
    vector_sort(&groups, by_most_time);
    return groups;
}

struct wait_cells group_waits(struct waits *waits, const struct key_list *keys)
{
    CLEANUP(cell_sums_deinit) struct cell_sums sums = {};
    for (size_t i = 0; i < wait_count(waits); i++) {
        const struct wait_row *row = wait_at(waits, i);
        double share = shown_share(waits->view, row->time, row->span);
        if (!share)
            continue;
        struct wait_cell cell = cell_of_wait(waits, row);
        cell.time = (uint64_t)(share * (double)row->duration);
        cell.count = row->count;
        cell_sums_add(&sums, cell);
    }
    AUTO_VECTOR struct wait_cells groups = group_cells(waits, &sums, keys);
    double least = NOTABLE_CONTENTION * (double)waits->view->profile->run.progress.time;
    struct wait_cells ordered = {};
    for (int round = 0; round < 2; round++)
        vector_for (group, &groups)
            if ((is_contention(group->kind) && (double)group->time >= least) == !round)
                vector_push(&ordered, *group);
    return ordered;
}
