#include "cli/query_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/console.h"
#include "query/keys.h"

#define LONGEST_RUN_SECONDS 1e9

static struct error *read_filter(const char *text, struct view_options *view)
{
    const char *sign = strchr(text, '=');
    if (!sign)
        return error_new("the filter '%s' has no '='.\n"
                         "Write KEY=VALUE or KEY!=VALUE, such as: --filter module=libc.so.6",
                         text);
    struct filter filter = {.value = sign + 1 + strspn(sign + 1, " "),
                            .excludes = sign > text && sign[-1] == '!'};
    size_t length = (size_t)(sign - text) - filter.excludes;
    while (length && text[length - 1] == ' ')
        length--;
    AUTO_FREE char *name = string_copy_part(text, length);
    TRY(key_find(name, &filter.key));
    vector_push(&view->filters, filter);
    return nullptr;
}

struct error *parse_seconds(const char *name, const char *text, uint64_t *time)
{
    double seconds;
    TRY(parse_number(name, text, "s", 0, LONGEST_RUN_SECONDS, &seconds));
    *time = (uint64_t)(seconds * (double)SECOND);
    return nullptr;
}

static struct error *read_time_filter(const char *text, struct view_options *view)
{
    const char *colon = strchr(text, ':');
    if (!colon)
        return error_new(
            "--time-filter takes BEGIN:END in seconds, such as 1.5:3 or 10:, not '%s'.", text);
    AUTO_FREE char *begin = string_copy_part(text, (size_t)(colon - text));
    if (*begin)
        TRY(parse_seconds("the begin of --time-filter", begin, &view->begin_time));
    if (colon[1])
        TRY(parse_seconds("the end of --time-filter", colon + 1, &view->end_time));
    if (colon[1] && view->end_time <= view->begin_time)
        return error_new("--time-filter %s ends before it begins.", text);
    return nullptr;
}

struct error *read_view_options(const struct command_line *line, struct view_options *view)
{
    *view = (struct view_options){};
    int inline_mode = 0, stack_mode = STACKS_ALL, loop_mode = LOOPS_HIDDEN;
    TRY(option_choice(line, OPTION_INLINE_MODE, &inline_mode));
    TRY(option_choice(line, OPTION_CALL_STACK_MODE, &stack_mode));
    TRY(option_choice(line, OPTION_LOOP_MODE, &loop_mode));
    view->loop_mode = loop_mode;
    view->folds_inlined = inline_mode;
    view->stack_mode = stack_mode;
    for_each_value (given, line, OPTION_FILTER)
        TRY(read_filter(given->value, view));
    const char *time_filter = option_value(line, OPTION_TIME_FILTER);
    return time_filter ? read_time_filter(time_filter, view) : nullptr;
}

void view_options_deinit(struct view_options *view)
{
    vector_deinit(&view->filters);
}

void mention_view_notices(const struct view *view)
{
    vector_for (notice, &view->notices)
        say("%s", *notice);
    if (view->unfiltered_time && !view->total_time)
        say("no sample of %s passes the filters; the run took %.3f s.\n"
            "To see the values that a key has: dwell report hotspots --group-by KEY",
            view->profile->result, to_seconds(view->profile->run.progress.time));
}
