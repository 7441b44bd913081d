#include "viewer/page.h"

#include "viewer/json_fields.h"

static const char page_text[] = {
#embed "gui-page.html" suffix(, )
    0};

#define PLACEHOLDER "@START@"

struct error *page_check(void)
{
    return strstr(page_text, PLACEHOLDER)
               ? nullptr
               : error_new(
                     "this build has no GUI, since Node.js or its packages were not at hand.\n"
                     "Install Node.js 26 and npm, and run make again.");
}

void page_write(struct buffer *out, json_t *start)
{
    const char *place = strstr(page_text, PLACEHOLDER);
    buffer_append(out, page_text, (size_t)(place - page_text));
    AUTO_FREE char *data = json_to_line(start);
    /* So that no name in a result can end the element that holds it. */
    for (char *rest = data, *part; (part = strsep(&rest, "<"));) {
        buffer_text(out, part);
        buffer_text(out, rest ? "\\u003c" : "");
    }
    buffer_text(out, place + strlen(PLACEHOLDER));
}
