#include "profile/events.h"
#include "report/render.h"
#include "report/reports.h"
#include "report/threading_reports.h"
#include "viewer/answers.h"

static json_t *json_from_metrics(const struct summary *summary)
{
    json_t *metrics = json_array();
    vector_for (metric, &summary->metrics)
        if (metric->title)
            json_array_append_new(metrics,
                                  json_pack("{sb si ss ss so}", "isRough", metric->value.is_rough,
                                            "level", metric->level, "title", metric->title, "kind",
                                            value_kind_name(metric->value.kind), "value",
                                            json_from_value(metric->value)));
    return metrics;
}

static json_t *json_from_shortfalls(const struct verdict *verdict)
{
    json_t *shortfalls = json_array();
    vector_for (each, &verdict->shortfalls)
        json_array_append_new(shortfalls, json_pack("{ss ss ss? sb}", "what", each->what, "cause",
                                                    each->cause, "remedy", each->remedy,
                                                    "isAboutNames", each->is_about_names));
    return shortfalls;
}

static json_t *json_from_findings(const struct findings *findings)
{
    json_t *list = json_array();
    vector_for (each, &findings->list)
        json_array_append_new(list,
                              json_pack("{ss ss?}", "text", each->text, "details", each->details));
    return list;
}

static json_t *json_from_events(const struct profile *profile)
{
    AUTO_VECTOR struct profile_events events = profile_events(profile);
    json_t *list = json_array();
    vector_for (event, &events)
        if (event->samples)
            json_array_append_new(list, json_pack("{ss sb}", "name", event->name, "isClock",
                                                  (int)(event->sums.flags & EVENT_IS_CLOCK)));
    return list;
}

/* The page has trees and a timeline in place of these, and never gets them whole. */
static bool has_own_view(const struct report_type *type)
{
    return type->build == build_top_down || type->build == build_callstacks ||
           type->build == build_gprof_cc || type->build == build_timeline;
}

static json_t *json_from_reports(const struct profile *profile)
{
    json_t *reports = json_array();
    for (const struct report_type *type = report_types; type < report_types + report_type_count;
         type++)
        if (type->build && !has_own_view(type) &&
            !(type->build == build_concurrency && profile->measure) &&
            (!type->applies || type->applies(profile)))
            json_array_append_new(reports,
                                  json_pack("{ss ss sb sb}", "name", type->name, "description",
                                            type->description, "canGroup", type->can_group,
                                            "takesWaitKeys", type->takes_wait_keys));
    return reports;
}

static bool has_values(const struct view *view, const struct group_key *key)
{
    if (key_id_of(key) == KEY_TASK)
        return has_marked_tasks(view->profile);
    bool is_known = !key->is_of_thread;
    for (uint32_t i = 0; !is_known && i < view->profile->threads.count; i++)
        is_known = key_value(key, (struct subject){view, nullptr, i}).kind > VALUE_UNKNOWN;
    return is_known;
}

static json_t *json_from_keys(const struct view *view)
{
    json_t *keys = json_array();
    for (const struct group_key *key = group_keys; key < group_keys + KEY_COUNT; key++)
        if (has_values(view, key))
            json_array_append_new(keys, json_pack("{ss ss sb sb}", "name", key->name, "title",
                                                  key->title, "isOfThread", key->is_of_thread,
                                                  "isOfWait", key->is_of_wait));
    return keys;
}

struct error *answer_summary(struct survey *survey, [[maybe_unused]] const json_t *question,
                             json_t **answer)
{
    const struct view *view = survey->views;
    const struct profile *profile = view->profile;
    CLEANUP(summary_deinit) struct summary summary;
    summary_init(&summary, view);
    *answer =
        json_pack("{ss ss ss so sI so so so so so}", "status", run_status_name(profile->status),
                  "analysis", profile->facts.analysis, "command", profile->facts.command, "elapsed",
                  json_seconds(profile->run.progress.time), "cpus",
                  (json_int_t)profile->facts.cpu_count, "metrics", json_from_metrics(&summary),
                  "hotspots", json_from_table(&summary.hotspots, nullptr), "shortfalls",
                  json_from_shortfalls(&summary.verdict), "reports", json_from_reports(profile),
                  "keys", json_from_keys(view));
    json_object_update_new(
        *answer, json_pack("{so ss? so}", "findings", json_from_findings(&summary.findings),
                           "measure", profile->measure, "events", json_from_events(profile)));
    return nullptr;
}
