#include "server/service.h"

#include "base/text.h"
#include "viewer/json_fields.h"

/* null if it is no question for the server itself. */
static json_t *answer_itself(struct service *service, const json_t *question)
{
    const char *ask = field_text(question, "ask", "");
    const json_t *results = json_object_get(question, "results") ?: json_null();
    if (equal(ask, "progress"))
        return json_pack("{si}", "percent", readers_progress(&service->readers, results));
    if (equal(ask, "close")) {
        readers_end(&service->readers, results);
        return json_object();
    }
    if (equal(ask, "project")) {
        json_t *listing = nullptr;
        struct error *error = list_project(service->project, &listing);
        return error ? json_from_error(error) : listing;
    }
    if (equal(ask, "run")) {
        size_t id = 0;
        struct error *error = jobs_start(&service->jobs, json_object_get(question, "words"), &id);
        return error ? json_from_error(error) : json_pack("{sI}", "job", (json_int_t)id);
    }
    if (equal(ask, "end")) {
        jobs_end(&service->jobs, (size_t)field_number(question, "job", NONE, NONE));
        return json_object();
    }
    return equal(ask, "jobs") ? json_pack("{so}", "jobs", jobs_describe(&service->jobs)) : nullptr;
}

char *service_answer(void *context, const char *text)
{
    struct service *service = context;
    AUTO_JSON json_t *question = json_loads(text, 0, nullptr);
    json_t *answer = question ? answer_itself(service, question)
                              : json_from_error(error_new("the question is not JSON."));
    if (answer)
        return json_to_line(answer);
    AUTO_FREE char *line = json_dumps(question, JSON_COMPACT);
    return readers_ask(&service->readers, json_object_get(question, "results"), line);
}
