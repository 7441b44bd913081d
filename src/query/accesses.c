#include "query/accesses.h"

#include "base/text.h"
#include "profile/events.h"
#include "symbols/demangle.h"

const char *memory_level_name(uint64_t level)
{
    static const char *const names[LEVEL_COUNT] = {
        "[Unknown]", "L1",           "Fill Buffer", "L2",    "L3",
        "DRAM",      "Remote Cache", "Remote DRAM", "Other", "Past L1"};
    return names[level < LEVEL_COUNT ? level : LEVEL_OTHER];
}

uint64_t misses_of(const struct access_group *group, enum memory_level level)
{
    uint64_t misses = level == LEVEL_L1 ? group->by_level[LEVEL_PAST_L1] : 0;
    for (size_t further = level + 1; further <= LEVEL_OTHER; further++)
        misses += group->by_level[further];
    return misses;
}

/* What the program wrote, and not the allocator or the containers that it went through. */
static const struct profile_frame *allocating_frame(const struct profile *profile, uint32_t node)
{
    const struct profile_frame *outermost = nullptr;
    for (; node >= FIRST_NODE; node = profile->nodes.items[node].parent) {
        uint32_t id = profile->locations.items[profile->nodes.items[node].location].frame;
        for (; id != NONE; id = outermost->host) {
            outermost = &profile->frames.items[id];
            const struct profile_function *function =
                &profile->functions.items[outermost->function];
            const char *name = profile_text(profile, function->name);
            if (!is_system_module(profile, &profile->modules.items[function->module]) &&
                !starts_with(name, "std::") && !starts_with(name, "__gnu_cxx::") &&
                !starts_with(name, "alloc::") && !starts_with(name, "operator new"))
                return outermost;
        }
    }
    return outermost;
}

char *data_object_name(const struct view *view, const struct access_row *row)
{
    const struct profile *profile = view->profile;
    if (row->site == NONE) {
        CLEANUP(readable_name_deinit) struct readable_name name =
            demangle(profile_text(profile, (text_id)row->object), false);
        return string_copy(name.name);
    }
    const struct profile_frame *frame = allocating_frame(profile, (uint32_t)row->site);
    if (!frame)
        return string_copy("heap");
    const char *function = profile_text(profile, profile->functions.items[frame->function].name);
    return frame->line
               ? string_format("heap: %s (%s:%u)", function,
                               profile_text(profile, profile->files.items[frame->file].name),
                               frame->line)
               : string_format("heap: %s", function);
}

struct grouping {
    const struct view *view;
    enum access_grouping by;
    struct row_finder finder;
    struct intern_table identities, site_names, touches;
    struct map name_by_site;
    uint64_t address_mask; /* the bits that the keys tell apart */
    struct access_groups groups;
};

static uint64_t object_identity(struct grouping *work, const struct access_row *row)
{
    if (row->site == NONE)
        return pair_key((uint32_t)row->module, (uint32_t)row->object);
    uint32_t *id = map_slot(&work->name_by_site, row->site);
    if (*id == NONE) {
        AUTO_FREE char *name = data_object_name(work->view, row);
        *id = intern_string(&work->site_names, name);
    }
    return pair_key(NONE, *id);
}

static struct access_group *group_for(struct grouping *work, const struct access_row *row,
                                      uint32_t by_keys)
{
    uint64_t identity[] = {by_keys, row->address & work->address_mask, 0};
    if (work->by == ACCESSES_BY_OBJECT)
        identity[2] = object_identity(work, row);
    if (work->by == ACCESSES_BY_LEVEL)
        identity[2] = row->level;
    if (work->by == ACCESSES_BY_LINE) {
        identity[1] = row->address / CACHE_LINE;
        identity[2] = work->view->profile->threads.items[row->sample.thread].process;
    }
    uint32_t index = intern(&work->identities, identity, sizeof identity);
    if (index == work->groups.count)
        vector_extend(&work->groups, 1);
    return &work->groups.items[index];
}

static bool is_first_touch(struct grouping *work, const struct access_group *group, uint32_t task,
                           uint32_t offset)
{
    size_t known = work->touches.values.count;
    uint32_t touch[] = {(uint32_t)(group - work->groups.items), task, offset};
    return intern(&work->touches, touch, sizeof touch) == known;
}

static void add_to_line(struct grouping *work, struct access_group *group,
                        const struct access_row *row)
{
    uint32_t task = work->view->profile->threads.items[row->sample.thread].task;
    uint32_t offset = row->address % CACHE_LINE;
    uint64_t bit = UINT64_C(1) << offset;
    group->threads += is_first_touch(work, group, task, NONE);
    if (is_first_touch(work, group, task, offset))
        group->shared_offsets |= group->offsets & bit;
    group->offsets |= bit;
    group->written_offsets |= row->flags & ACCESS_STORES ? bit : 0;
}

static void add_access(struct access_group *group, const struct access_row *row, uint64_t weight)
{
    bool only_stores = (row->flags & (ACCESS_LOADS | ACCESS_STORES)) == ACCESS_STORES;
    group->samples++;
    group->accesses += weight;
    group->loads += row->flags & ACCESS_LOADS ? weight : 0;
    group->stores += row->flags & ACCESS_STORES ? weight : 0;
    group->contested += row->flags & ACCESS_IS_CONTESTED ? weight : 0;
    group->tlb_misses += row->flags & ACCESS_MISSES_TLB ? weight : 0;
    group->by_level[MIN(row->level, LEVEL_COUNT - 1)] += only_stores ? 0 : weight;
    group->latency += only_stores ? 0 : (double)row->latency * (double)weight;
    group->timed += row->latency && !only_stores ? (double)weight : 0;
    group->largest_object = MAX(group->largest_object, row->object_size);
}

static int by_cost(const void *a, const void *b)
{
    const struct access_group *left = a, *right = b;
    return COMPARE(right->latency, left->latency) ?: COMPARE(right->accesses, left->accesses)
                                                  ?: COMPARE(left->heaviest, right->heaviest);
}

static void keep_contested_lines(struct access_groups *groups)
{
    size_t kept = 0;
    vector_for (line, groups)
        if (line->heaviest->address && (line->contested || (line->threads > 1 && line->stores)))
            groups->items[kept++] = *line;
    groups->count = kept;
}

struct access_groups group_accesses(const struct view *view, const struct key_list *keys,
                                    enum access_grouping grouping)
{
    const struct profile *profile = view->profile;
    AUTO_VECTOR struct profile_events events = profile_events(profile);
    struct grouping work = {view, grouping, .finder.view = view};
    for (size_t i = 0; i < keys->count; i++) {
        if (!keys->items[i]->is_of_access)
            work.finder.keys.items[work.finder.keys.count++] = keys->items[i];
        else
            work.address_mask |=
                key_id_of(keys->items[i]) == KEY_CACHE_LINE ? -(uint64_t)CACHE_LINE : UINT64_MAX;
    }
    series_for (const struct access_row, row, &profile->series[SERIES_ACCESSES]) {
        const struct event_sample_row *sample = &row->sample;
        uint32_t by_keys = row_finder_group(&work.finder, sample->time / profile->run.time_unit,
                                            sample->thread, sample->node);
        if (by_keys == NONE)
            continue;
        double scale = 1;
        vector_for (event, &events)
            scale = event->sums.event == sample->event ? event->scale : scale;
        struct access_group *group = group_for(&work, row, by_keys);
        add_access(group, row, (uint64_t)MIN((double)sample->weight * scale + 0.5, 0x1p62));
        if (grouping == ACCESSES_BY_LINE)
            add_to_line(&work, group, row);
        if (!group->heaviest || row->latency > group->heaviest->latency) {
            group->heaviest = row;
            group->subject = (struct subject){
                view, view_leaf(view, view->stack_of_node[sample->node]), (uint32_t)sample->thread};
        }
    }
    if (grouping == ACCESSES_BY_LINE)
        keep_contested_lines(&work.groups);
    vector_sort(&work.groups, by_cost);
    row_finder_deinit(&work.finder);
    intern_table_deinit(&work.identities);
    intern_table_deinit(&work.site_names);
    intern_table_deinit(&work.touches);
    map_deinit(&work.name_by_site);
    return work.groups;
}
