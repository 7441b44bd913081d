#include "viewer/answers.h"

#include "base/text.h"

static const struct {
    const char *ask;
    struct error *(*answer)(struct survey *survey, const json_t *question, json_t **answer);
} kinds[] = {
    {"summary", answer_summary},         {"table", answer_table},     {"tree", answer_tree},
    {"function", answer_function},       {"matches", answer_matches}, {"timeline", answer_timeline},
    {"utilisation", answer_utilisation},
};

json_t *answer_question(struct survey *survey, const json_t *question)
{
    const char *ask = field_text(question, "ask", "");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!equal(ask, kinds[i].ask))
            continue;
        json_t *answer = nullptr;
        struct error *error = kinds[i].answer(survey, question, &answer);
        if (!error && !answer)
            error = error_new("the result has a name or a figure that cannot be shown.");
        return error ? json_from_error(error) : answer;
    }
    return json_from_error(error_new("there is no question '%s'.", ask));
}
