#include "viewer/json_fields.h"

#include "base/text.h"

json_t *json_printable(const char *text)
{
    AUTO_BUFFER struct buffer printable = {};
    AUTO_FREE char *copy = string_copy(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        text_make_printable(&printable, line);
        buffer_text(&printable, rest ? "\n" : "");
    }
    return json_string(buffer_as_string(&printable));
}

json_t *json_from_error(struct error *error)
{
    json_t *answer = json_pack("{so}", "error", json_printable(error->message));
    error_destroy(error);
    return answer;
}

char *json_to_line(json_t *value)
{
    char *line = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(13));
    json_decref(value);
    return line ?: string_copy("{\"error\":\"the answer cannot be written as JSON.\"}");
}
