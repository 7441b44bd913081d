/* What the page can ask of the server. Questions about a result go on to its reader. */
#pragma once

#include "server/jobs.h"
#include "server/readers.h"

struct service {
    char *project; /* the folder */
    struct readers readers;
    struct jobs jobs;
};

/* As struct http_server wants it. */
char *service_answer(void *context, const char *text);
