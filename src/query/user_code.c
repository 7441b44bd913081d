#include "query/user_code.h"

#include "base/text.h"
#include "query/runtime.h"

static bool is_users(const struct view *view, const struct view_function *function)
{
    static const char *const prefixes[] = {
        "std::",  "__gthread", "__gnu_cxx::", "core::", "alloc::",
        "<std::", ".omp",      "runtime.",    "sync."};
    const struct profile *profile = view->profile;
    const char *path = profile_text(profile, profile->files.items[function->file].path);
    bool is_own = function->kind < FUNCTION_TRUNCATED &&
                  !is_system_module(profile, &profile->modules.items[function->module]) &&
                  !strstr(path, "/include/c++/") && !strstr(path, "/bits/") &&
                  !starts_with(path, "/rustc/");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        is_own &= !starts_with(function->name, prefixes[i]);
    return is_own;
}

uint32_t *find_user_frames(const struct view *view)
{
    AUTO_FREE bool *is_own = allocate(view->functions.count, sizeof *is_own);
    for (size_t i = 0; i < view->functions.count; i++)
        is_own[i] = is_users(view, &view->functions.items[i]);
    uint32_t *frames = allocate_indexes(view->stacks.count);
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        const struct view_stack *stack = &view->stacks.items[i];
        if (is_own[view_leaf(view, i)->function])
            frames[i] = stack->frame;
        else if (stack->parent != NONE)
            frames[i] = frames[stack->parent];
    }
    return frames;
}

void describe_frame(struct buffer *out, const struct view *view, uint32_t frame)
{
    const struct profile *profile = view->profile;
    const struct view_frame *own = &view->frames.items[frame];
    buffer_text(out, view_function_of(view, own)->name);
    if (own->file && own->line)
        buffer_format(out, " (%s:%u)", profile_text(profile, profile->files.items[own->file].name),
                      own->line);
}

void describe_stack(struct buffer *out, const struct view *view, uint32_t stack, size_t most)
{
    for (size_t count = 0; stack != NONE; stack = view->stacks.items[stack].parent) {
        buffer_text(out, count ? " <- " : "");
        if (most && count == most) {
            buffer_text(out, "...");
            return;
        }
        buffer_text(out, view_function_of(view, view_leaf(view, stack))->name);
        count++;
    }
}
