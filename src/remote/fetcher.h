/* Gets from the target, into the result, the sampled binaries that the host lacks. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/intern.h"
#include "remote/link.h"
#include "result/records.h"

/* Called from another thread, since a search may take longer than the link may be silent. */
typedef bool binary_finder(void *context, const char *identity, const char *path);

/* The caller sets the first three, and zeroes the rest. */
struct fetcher {
    const char *result;
    binary_finder *host_has;
    void *context;

    struct intern_table identities;
    string_vector paths; /* in the same order */
    size_t checked;
    bool is_checking;
    pthread_t checker;
    const char *checked_identity, *checked_path;

    char *draft, *path; /* of the file that is arriving */
    int descriptor;
};

void fetcher_deinit(struct fetcher *fetcher);

/* The context is the fetcher. */
void fetcher_consider(void *context, const struct module_record *module);
/* Returns true while there are modules yet to be looked for. */
bool fetcher_work(struct fetcher *fetcher, struct link *link);
/* For the two messages of a file. An error is of that file alone. */
[[nodiscard]] struct error *fetcher_take(struct fetcher *fetcher, enum message_type type,
                                         struct cursor *in);
