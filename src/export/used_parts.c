#include "export/used_parts.h"

#include "base/intern.h"

static struct numbering none_of(size_t count)
{
    return (struct numbering){.numbers = allocate_indexes(count)};
}

static void mark(struct numbering *numbering, uint32_t id)
{
    numbering->numbers[id] = 0;
}

static void number_marked(struct numbering *numbering, uint32_t first, size_t count)
{
    for (uint32_t id = 0; id < count; id++)
        if (numbering->numbers[id] != NONE)
            numbering->numbers[id] = id < first ? NONE : vector_push(&numbering->ids, id);
}

static void mark_stacks(struct used_parts *used, const struct view *view)
{
    const struct profile *profile = view->profile;
    for (size_t i = 0; i < profile->sample_nodes.count; i++) {
        uint32_t stack = view_sample_stack(view, i);
        if (stack != NONE)
            mark(&used->threads, profile->sample_threads.items[i]);
        for (; stack != NONE && used->stacks.numbers[stack] == NONE;
             stack = view->stacks.items[stack].parent) {
            const struct view_frame *frame = view_leaf(view, stack);
            const struct view_function *function = view_function_of(view, frame);
            mark(&used->stacks, stack);
            mark(&used->frames, view->stacks.items[stack].frame);
            mark(&used->functions, frame->function);
            mark(&used->files, frame->file);
            mark(&used->files, function->file);
            mark(&used->modules, function->module);
        }
    }
}

void used_parts_init(struct used_parts *used, const struct view *view)
{
    const struct profile *profile = view->profile;
    *used = (struct used_parts){
        .stacks = none_of(view->stacks.count),
        .frames = none_of(view->frames.count),
        .functions = none_of(view->functions.count),
        .files = none_of(profile->files.count),
        .modules = none_of(profile->modules.count),
        .threads = none_of(profile->threads.count),
        .processes = none_of(profile->processes.count),
    };
    mark_stacks(used, view);
    number_marked(&used->stacks, 0, view->stacks.count);
    number_marked(&used->frames, 0, view->frames.count);
    number_marked(&used->functions, 0, view->functions.count);
    number_marked(&used->files, 1, profile->files.count);
    number_marked(&used->modules, 0, profile->modules.count);
    number_marked(&used->threads, 0, profile->threads.count);
    vector_for (thread, &used->threads.ids)
        mark(&used->processes, profile->threads.items[*thread].process);
    number_marked(&used->processes, 0, profile->processes.count);
}

void used_parts_deinit(struct used_parts *used)
{
    struct numbering *parts[] = {&used->stacks,  &used->frames,  &used->functions, &used->files,
                                 &used->modules, &used->threads, &used->processes};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        vector_deinit(&parts[i]->ids);
        free(TAKE(parts[i]->numbers));
    }
}

string_vector distinct_function_names(const struct used_parts *used, const struct view *view)
{
    const struct profile *profile = view->profile;
    CLEANUP(intern_table_deinit) struct intern_table labels = {};
    AUTO_FREE uint32_t *uses = allocate(used->functions.ids.count, sizeof *uses);
    vector_for (id, &used->functions.ids)
        uses[intern_string(&labels, view->functions.items[*id].label)]++;
    string_vector names = {};
    vector_for (id, &used->functions.ids) {
        const struct view_function *function = &view->functions.items[*id];
        const char *module = profile_text(profile, profile->modules.items[function->module].name);
        vector_push(&names, uses[intern_string(&labels, function->label)] > 1
                                ? string_format("%s [%s]", function->label, module)
                                : string_copy(function->label));
    }
    return names;
}
