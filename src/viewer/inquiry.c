#include "viewer/inquiry.h"

#include "base/text.h"
#include "profile/events.h"

static struct error *read_scope(const json_t *scope, struct view_options *options)
{
    *options = (struct view_options){
        .folds_inlined = field_flag(scope, "foldsInlined"),
        .stack_mode = (int)field_number(scope, "stackMode", STACKS_ALL, STACKS_USER_ONLY),
        .loop_mode = (int)field_number(scope, "loopMode", LOOPS_HIDDEN, LOOPS_ONLY),
        .begin_time = field_time(scope, "begin"),
        .end_time = field_time(scope, "end"),
    };
    json_for (each, json_object_get(scope, "filters")) {
        struct filter filter = {.value = field_text(each, "value", ""),
                                .excludes = field_flag(each, "excludes")};
        TRY(key_find(field_text(each, "key", ""), &filter.key));
        vector_push(&options->filters, filter);
    }
    return nullptr;
}

static bool can_serve(const struct kept_views *kept, const struct view_options *options,
                      const char *event)
{
    return kept && kept->options.folds_inlined == options->folds_inlined &&
           kept->options.stack_mode == options->stack_mode &&
           kept->options.loop_mode == options->loop_mode &&
           equal(field_text(kept->scope, "event", ""), event);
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
    for (size_t i = 0; i < COUNT_OF(kept->views); i++) {
        view_deinit(&kept->views[i]);
        profile_samples_deinit(&kept->measured[i]);
    }
    vector_deinit(&kept->options.filters);
    json_decref(kept->scope);
    free(kept);
}

/* Takes the options. */
static struct error *kept_views_init(struct kept_views *kept, const struct inquiry *inquiry,
                                     struct view_options options, const char *event_name)
{
    kept->options = options;
    kept->survey = (struct survey){.views = kept->views,
                                   .view_count = inquiry->profile_count,
                                   .search_plan = inquiry->search_plan};
    for (size_t i = 0; i < inquiry->profile_count; i++) {
        const struct profile *profile = inquiry->profiles[i];
        if (*event_name) {
            AUTO_VECTOR struct profile_events events = profile_events(profile);
            const struct profile_event *event = nullptr;
            TRY(profile_event_find(&events, event_name, &event));
            kept->measured[i] = profile_of_event(profile, event);
        }
        view_init(&kept->views[i], *event_name ? &kept->measured[i] : profile, &kept->options);
    }
    return nullptr;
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
    const char *event = field_text(scope, "event", "");
    struct kept_views *kept = inquiry->kept[0];
    if (!can_serve(kept, &options, event)) {
        kept = inquiry->kept[1];
        inquiry->kept[1] = inquiry->kept[0];
    }
    if (can_serve(kept, &options, event)) {
        /* A timeline shows all times, so any sums will do for it. */
        change_filters(kept, options, equal(field_text(question, "ask", ""), "timeline"));
    } else {
        kept_views_destroy(kept);
        error = kept_views_init(kept = allocate(1, sizeof *kept), inquiry, options, event);
    }
    inquiry->kept[0] = error ? nullptr : kept;
    if (error) {
        kept_views_destroy(kept);
        return json_from_error(error);
    }
    json_decref(kept->scope);
    kept->scope = json_incref(scope);
    return answer_question(&kept->survey, question);
}

void inquiry_deinit(struct inquiry *inquiry)
{
    for (size_t i = 0; i < COUNT_OF(inquiry->kept); i++)
        kept_views_destroy(TAKE(inquiry->kept[i]));
}
