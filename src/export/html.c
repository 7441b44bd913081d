/* The GUI's page, with the answers to the questions that its main views ask first. */
#include "base/text.h"
#include "export/exports.h"
#include "viewer/answers.h"
#include "viewer/gzip.h"
#include "viewer/page.h"

#define MOST_ROWS 1000
#define MOST_LISTED_ROWS 5000
#define MOST_LANES 256
/* Of the functions with most self time, and of those with most total time. */
#define FUNCTIONS_IN_DETAIL 40
#define FUNCTIONS_LISTED 20

struct snapshot {
    struct survey survey;
    json_t *questions, *answers;
    struct intern_table functions_done;
};

/* Takes both. The answer lasts as long as the snapshot. */
static json_t *store_answer(struct snapshot *snapshot, json_t *question, json_t *answer)
{
    json_array_append_new(snapshot->questions, question);
    json_array_append_new(snapshot->answers, answer);
    return answer;
}

static json_t *store(struct snapshot *snapshot, json_t *question)
{
    return store_answer(snapshot, question, answer_question(&snapshot->survey, question));
}

static json_t *store_table(struct snapshot *snapshot, const char *report, json_t *keys)
{
    return store(snapshot, json_pack("{ss ss so* si sb}", "ask", "table", "report", report, "keys",
                                     keys, "limit", MOST_ROWS, "allDetails", true));
}

/* Takes the rest of the question. */
static void store_tree(struct snapshot *snapshot, json_t *question, double least, int most)
{
    json_object_update_new(question, json_pack("{ss sf sf si}", "ask", "tree", "leastShown", least,
                                               "leastOpened", least, "mostBranches", most));
    store(snapshot, question);
}

static void store_listing(struct snapshot *snapshot, const char *report, json_t *function)
{
    json_t *question =
        json_pack("{ss ss sO si s[s]}", "ask", "table", "report", report, "function", function,
                  "limit", MOST_LISTED_ROWS, "details", "Source File Path");
    if (snapshot->survey.search_plan || !equal(report, "source")) {
        store(snapshot, question);
        return;
    }
    struct error *error = error_new("this file holds no source text.\n"
                                    "To include it: dwell export html --with-sources");
    store_answer(snapshot, question, json_from_error(error));
}

static json_t *cell_of_key(const json_t *table, size_t row, const char *key)
{
    const json_t *cells = json_array_get(json_object_get(table, "rows"), row);
    size_t index = 0;
    json_for (column, json_object_get(table, "columns"))
        if (index++, equal(field_text(column, "key", ""), key))
            return json_array_get(cells, index - 1);
    return nullptr;
}

static void store_functions(struct snapshot *snapshot, const json_t *table, size_t listed)
{
    for (size_t row = 0; row < FUNCTIONS_IN_DETAIL && cell_of_key(table, row, "function"); row++) {
        AUTO_JSON json_t *function =
            json_pack("{sO sO}", "label", cell_of_key(table, row, "function"), "module",
                      cell_of_key(table, row, "module"));
        AUTO_FREE char *name = json_to_line(json_incref(function));
        if (intern_has(&snapshot->functions_done, name))
            continue;
        intern_string(&snapshot->functions_done, name);
        store(snapshot, json_pack("{ss sO}", "ask", "function", "function", function));
        for (int way = 0; way < 3; way++)
            store_tree(snapshot,
                       json_pack("{sO sb sb}", "function", function, "toCallers", way > 0,
                                 "ofSelfTime", way > 1),
                       0.005, 120);
        if (row >= listed)
            continue;
        store_listing(snapshot, "source", function);
        store_listing(snapshot, "assembly", function);
    }
}

static bool is_one_of(const char *name, const char *names)
{
    AUTO_FREE char *word = string_format(" %s ", name);
    return strstr(names, word);
}

static void store_views(struct snapshot *snapshot)
{
    const json_t *summary = store(snapshot, json_pack("{ss}", "ask", "summary"));
    store_functions(snapshot, store_table(snapshot, "hotspots", json_pack("[s]", "function")),
                    FUNCTIONS_LISTED);
    store_functions(snapshot, store_table(snapshot, "functions", nullptr), 0);
    store_table(snapshot, "hotspots", json_pack("[ss]", "function", "source-line"));
    store_tree(snapshot, json_object(), 0.0002, 10000);
    store_tree(snapshot, json_pack("{sb}", "toCallers", true), 0.001, 5000);
    store(snapshot, json_pack("{ss si}", "ask", "timeline", "bins", 500));
    store(snapshot, json_pack("{ss}", "ask", "utilisation"));
    json_for (key, json_object_get(summary, "keys")) {
        const char *name = field_text(key, "name", "");
        if (is_one_of(name, " module source-file thread process rank task "))
            store_table(snapshot, "hotspots", json_pack("[s]", name));
        if (is_one_of(name, " thread process rank "))
            store(snapshot, json_pack("{ss ss si si}", "ask", "timeline", "key", name, "bins", 500,
                                      "mostLanes", MOST_LANES));
    }
    json_for (report, json_object_get(summary, "reports"))
        if (!equal(field_text(report, "name", ""), "hotspots"))
            store_table(snapshot, field_text(report, "name", ""), nullptr);
}

/* So that nobody takes a part of the run for the whole. */
static json_t *describe_filters(const struct view_options *options)
{
    json_t *texts = json_array();
    vector_for (filter, &options->filters) {
        AUTO_FREE char *text = string_format("%s is %s%s", filter->key->title,
                                             filter->excludes ? "not " : "", filter->value);
        json_array_append_new(texts, json_printable(text));
    }
    if (options->begin_time)
        json_array_append_new(texts, json_sprintf("From %g s", to_seconds(options->begin_time)));
    if (options->end_time)
        json_array_append_new(texts, json_sprintf("Up to %g s", to_seconds(options->end_time)));
    return texts;
}

struct error *export_html_with_sources(struct output *output, const struct view *view,
                                       struct search_plan *plan)
{
    TRY(page_check());
    struct snapshot snapshot = {{.views = view, .view_count = 1, .search_plan = plan},
                                .questions = json_array(),
                                .answers = json_array()};
    store_views(&snapshot);
    AUTO_FREE char *answers = json_to_line(snapshot.answers);
    AUTO_BUFFER struct buffer packed = {};
    AUTO_FREE char *digits = hex_encode(gzip(&packed, bytes_of(answers)));
    page_write(&output->pending, json_pack("{s[o] so ss so}", "results",
                                           json_printable(path_name(view->profile->result)),
                                           "questions", snapshot.questions, "answers", digits,
                                           "filters", describe_filters(view->options)));
    survey_deinit(&snapshot.survey);
    intern_table_deinit(&snapshot.functions_done);
    return nullptr;
}

struct error *export_html(struct output *output, const struct view *view)
{
    return export_html_with_sources(output, view, nullptr);
}
