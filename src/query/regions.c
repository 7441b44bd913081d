#include "query/regions.h"

bool has_regions(const struct profile *profile)
{
    return profile->series[SERIES_REGIONS].count;
}

/* The place may be in code that was inlined at the start of the region's own function. */
static uint32_t frame_of(const struct view *view, const struct region_row *row)
{
    uint32_t stack = row->place == NONE ? NONE : view->unfiltered_stack_of_node[row->place];
    while (stack != NONE && row->is_at_body && view_leaf(view, stack)->is_inlined &&
           view->stacks.items[stack].parent != NONE)
        stack = view->stacks.items[stack].parent;
    return stack == NONE ? NONE : view->stacks.items[stack].frame;
}

const struct region_row *region_at(const struct profile *profile, uint64_t place)
{
    series_for (const struct region_row, row, &profile->series[SERIES_REGIONS])
        if (row->place == place)
            return row;
    return nullptr;
}

void spell_region(struct buffer *out, const struct view *view, const struct region_row *row)
{
    const struct profile *profile = view->profile;
    uint32_t frame = frame_of(view, row);
    const struct view_frame *place = frame == NONE ? nullptr : &view->frames.items[frame];
    buffer_format(out, "%s$omp$parallel",
                  row->function ? profile_text(profile, (text_id)row->function)
                  : place       ? view_function_of(view, place)->name
                                : "[unknown]");
    if (place && place->line)
        buffer_format(out, "@%s:%u", profile_text(profile, profile->files.items[place->file].name),
                      place->line);
}

static int by_elapsed_time(const void *a, const void *b)
{
    const struct region *left = a, *right = b;
    return COMPARE(right->elapsed_time, left->elapsed_time) ?: strcmp(left->name, right->name);
}

void regions_init(struct regions *regions, const struct view *view)
{
    const struct profile *profile = view->profile;
    *regions = (struct regions){};
    CLEANUP(map_deinit) struct map by_place = {};
    AUTO_FREE bool *opens_regions = allocate(profile->processes.count, sizeof *opens_regions);
    uint64_t parallel_time = 0, lives = 0;
    series_for (const struct region_row, row, &profile->series[SERIES_REGIONS]) {
        double share = shown_share(view, row->time, row->span);
        if (!share || row->thread == NONE || !view->thread_is_shown[row->thread])
            continue;
        uint32_t *index = map_slot(&by_place, row->place);
        if (*index == NONE) {
            AUTO_BUFFER struct buffer name = {};
            spell_region(&name, view, row);
            *index = vector_push(&regions->list,
                                 {frame_of(view, row),
                                  arena_string(&regions->strings, buffer_as_string(&name)),
                                  .instances = 0});
        }
        struct region *region = &regions->list.items[*index];
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the map has its region
        region->instances += row->count;
        region->elapsed_time += (uint64_t)(share * (double)row->duration);
        region->imbalance += (uint64_t)(share * (double)row->imbalance);
        region->lock_time += (uint64_t)(share * (double)row->lock_time);
        region->gain += (uint64_t)(share * share_of(row->imbalance + row->lock_time, row->threads));
        region->most_threads = MAX(region->most_threads, row->threads);
        parallel_time += row->is_nested ? 0 : (uint64_t)(share * (double)row->duration);
        const struct profile_thread *opener = &profile->threads.items[row->thread];
        uint64_t life = subtract_or_zero(opener->end_time, opener->start_time);
        lives +=
            opens_regions[opener->process] ? 0 : shown_time(view, opener->start_time, life, life);
        opens_regions[opener->process] = true;
    }
    regions->serial_time =
        subtract_or_zero(lives, parallel_time + profile->run.progress.paused_time);
    vector_sort(&regions->list, by_elapsed_time);
}

void regions_deinit(struct regions *regions)
{
    vector_deinit(&regions->list);
    arena_deinit(&regions->strings);
}
