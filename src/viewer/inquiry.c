#include "viewer/inquiry.h"

#include "base/text.h"

static struct error *read_scope(const json_t *scope, struct view_options *options)
{
    *options = (struct view_options){
        .folds_inlined = field_flag(scope, "foldsInlined"),
        .stack_mode = (int)field_number(scope, "stackMode", STACKS_ALL, STACKS_USER_ONLY),
        .loop_mode = (int)field_number(scope, "loopMode", LOOPS_HIDDEN, LOOPS_ONLY),
        .begin_time = field_time(scope, "begin"),
        .end_time = field_time(scope, "end"),
    };
    json_for(each, json_object_get(scope, "filters"))
    {
        struct filter filter = {.value = field_text(each, "value", ""),
                                .excludes = field_flag(each, "excludes")};
        TRY(key_find(field_text(each, "key", ""), &filter.key));
        vector_push(&options->filters, filter);
    }
    return NULL;
}

static bool have_same_frames(const struct view_options *a, const struct view_options *b)
{
    return a->folds_inlined == b->folds_inlined && a->stack_mode == b->stack_mode &&
           a->loop_mode == b->loop_mode;
}

static json_t *filters_of(const struct view_options *options, bool of_threads)
{
    json_t *filters = json_array();
    vector_for (filter, &options->filters)
        if (filter->key->is_of_thread == of_threads)
            json_array_append_new(
                filters, json_pack("[ssb]", filter->key->name, filter->value, filter->excludes));
    return filters;
}

static bool filters_differ(const struct view_options *a, const struct view_options *b,
                           bool of_threads)
{
    AUTO_JSON json_t *left = filters_of(a, of_threads), *right = filters_of(b, of_threads);
    return !json_equal(left, right);
}

static void kept_views_destroy(struct kept_views *kept)
{
    if (!kept)
        return;
    survey_deinit(&kept->survey);
    for (size_t i = 0; i < COUNT_OF(kept->views); i++)
        view_deinit(&kept->views[i]);
    vector_deinit(&kept->options.filters);
    json_decref(kept->scope);
    free(kept);
}

static struct kept_views *kept_views_create(const struct inquiry *inquiry,
                                            struct view_options options)
{
    struct kept_views *kept = allocate(1, sizeof *kept);
    kept->options = options;
    for (size_t i = 0; i < inquiry->profile_count; i++)
        view_init(&kept->views[i], inquiry->profiles[i], &kept->options);
    kept->survey = (struct survey){.views = kept->views,
                                   .view_count = inquiry->profile_count,
                                   .search_plan = inquiry->search_plan};
    return kept;
}

static void change_filters(struct kept_views *kept, struct view_options options, bool keeps_times)
{
    if (keeps_times) {
        options.begin_time = kept->options.begin_time;
        options.end_time = kept->options.end_time;
    }
    bool frames_change = filters_differ(&options, &kept->options, false);
    bool any_change = frames_change || filters_differ(&options, &kept->options, true) ||
                      options.begin_time != kept->options.begin_time ||
                      options.end_time != kept->options.end_time;
    vector_deinit(&kept->options.filters);
    kept->options = options;
    if (!any_change)
        return;
    for (size_t i = 0; i < kept->survey.view_count; i++)
        view_filter_again(&kept->views[i]);
    survey_note_filters(&kept->survey, frames_change);
}

json_t *inquiry_answer(struct inquiry *inquiry, const json_t *question)
{
    json_t *scope = json_object_get(question, "scope");
    struct view_options options;
    struct error *error = read_scope(scope, &options);
    if (error) {
        vector_deinit(&options.filters);
        return json_from_error(error);
    }
    struct kept_views *kept = inquiry->kept[0];
    if (!kept || !have_same_frames(&kept->options, &options)) {
        kept = inquiry->kept[1];
        inquiry->kept[1] = inquiry->kept[0];
    }
    if (kept && have_same_frames(&kept->options, &options)) {
        /* A timeline shows all times, so any sums will do for it. */
        change_filters(kept, options, equal(field_text(question, "ask", ""), "timeline"));
    } else {
        kept_views_destroy(kept);
        kept = kept_views_create(inquiry, options);
    }
    inquiry->kept[0] = kept;
    json_decref(kept->scope);
    kept->scope = json_incref(scope);
    return answer_question(&kept->survey, question);
}

void inquiry_deinit(struct inquiry *inquiry)
{
    for (size_t i = 0; i < COUNT_OF(inquiry->kept); i++)
        kept_views_destroy(TAKE(inquiry->kept[i]));
}
