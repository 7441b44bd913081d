#include "query/function_choice.h"

#include <ctype.h>

#include "base/sort.h"
#include "base/text.h"
#include "query/keys.h"

#define MOST_LISTED 10
#define LONGEST_TYPED_NAME 128

struct candidate {
    uint64_t rank;
    uint32_t function;
};
typedef VECTOR(struct candidate) candidate_list;

/* The edits that turn the typed text into some part of the name, whatever the letter case. */
static size_t edits_to_part(const char *typed, const char *name)
{
    size_t length = MIN(strlen(typed), LONGEST_TYPED_NAME), least = length;
    size_t costs[LONGEST_TYPED_NAME + 1];
    for (size_t i = 0; i <= length; i++)
        costs[i] = i;
    for (; *name; name++) {
        for (size_t i = 1, diagonal = 0; i <= length; i++) {
            size_t replaced =
                diagonal + (tolower((uint8_t)typed[i - 1]) != tolower((uint8_t)*name));
            diagonal = costs[i];
            costs[i] = MIN(replaced, MIN(costs[i], costs[i - 1]) + 1);
        }
        least = MIN(least, costs[length]);
    }
    return least;
}

static const char *module_name(const struct view *view, uint32_t function, enum key_id key)
{
    return function_value(view, function, key).text;
}

static void add_option(struct buffer *out, const char *key, const char *value)
{
    AUTO_FREE char *setting = string_format("%s=%s", key, value);
    buffer_text(out, " --source-object ");
    shell_quote(out, setting);
}

static struct error *advise_choices(struct error *error, const struct view *view,
                                    candidate_list *candidates)
{
    vector_sort_by_leading_key(candidates);
    for (size_t i = 0; i < MIN(candidates->count, MOST_LISTED); i++) {
        uint32_t own = candidates->items[i].function;
        const char *label = view->functions.items[own].label;
        bool needs_module = false, needs_path = false;
        vector_for (other, candidates) {
            if (other->function == own ||
                !equal(view->functions.items[other->function].label, label))
                continue;
            needs_module = true;
            needs_path |= equal(module_name(view, own, KEY_MODULE),
                                module_name(view, other->function, KEY_MODULE));
        }
        AUTO_BUFFER struct buffer line = {};
        add_option(&line, "function", label);
        if (needs_module)
            add_option(&line, "module",
                       module_name(view, own, needs_path ? KEY_MODULE_PATH : KEY_MODULE));
        error = error_advise(error, " %s", buffer_as_string(&line));
    }
    return candidates->count > MOST_LISTED
               ? error_advise(error, "  and %zu more.", candidates->count - MOST_LISTED)
               : error;
}

static struct error *no_such_function(const struct view *view, struct wanted_function wanted,
                                      const uint64_t *times)
{
    const char *name = wanted.name;
    AUTO_VECTOR candidate_list near = {};
    for (uint32_t i = 0; i < view->functions.count; i++) {
        const char *other = view->functions.items[i].name;
        size_t edits = times[i] ? edits_to_part(name, other) : SIZE_MAX;
        if (edits <= (MIN(strlen(name), LONGEST_TYPED_NAME) + 2) / 4)
            vector_push(&near, {pair_key((uint32_t)edits, (uint32_t)strlen(other)), i});
    }
    struct error *error =
        error_new("no function named '%s' has samples%s%s%s.\n%s", name,
                  wanted.module ? " in " : "", wanted.module ?: "",
                  view->total_time < view->unfiltered_time ? " that pass the filters" : "",
                  near.count ? "Near matches:" : "To see those that have: dwell report top-down");
    return advise_choices(error, view, &near);
}

struct error *choose_function(const struct view *view, struct wanted_function wanted,
                              uint32_t *function)
{
    AUTO_FREE uint64_t *by_stack = view_total_times(view);
    AUTO_FREE uint64_t *times = allocate(view->functions.count, sizeof *times);
    for (uint32_t i = 0; i < view->stacks.count; i++)
        times[view_leaf(view, i)->function] += by_stack[i];

    AUTO_VECTOR candidate_list matches = {};
    AUTO_FREE char *last_part = string_format("::%s", wanted.name);
    for (int is_unqualified = 0; is_unqualified < 2 && !matches.count; is_unqualified++) {
        for (uint32_t i = 0; i < view->functions.count; i++) {
            struct subject subject = {view, &(struct view_frame){.function = i}, NONE};
            bool has_name = is_unqualified
                                ? ends_with(view->functions.items[i].name, last_part)
                                : key_matches(&group_keys[KEY_FUNCTION], subject, wanted.name);
            if (times[i] && has_name &&
                (!wanted.module || key_matches(&group_keys[KEY_MODULE], subject, wanted.module)))
                vector_push(&matches, {~times[i], i});
        }
    }
    if (!matches.count)
        return no_such_function(view, wanted, times);
    *function = matches.items->function;
    if (matches.count == 1)
        return nullptr;
    return advise_choices(error_new("%zu functions are named '%s'.\nPick one, the busiest first:",
                                    matches.count, wanted.name),
                          view, &matches);
}
