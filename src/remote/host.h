/* Collects on another machine, into a result here. */
#pragma once

#include "collect/collect.h"
#include "remote/fetcher.h"
#include "remote/ssh.h"

struct remote_request {
    struct ssh_address address;
    const char *install_folder, *temporary_folder; /* on the target; either may be null */
    const string_vector *arguments;                /* for the collector there */
    struct bytes unwind_tables;                    /* for it too; or empty */
    binary_finder *host_has;
    void *context;
};

/*
 * As collect. Of `request` it uses only what is about the result, and `notify`. If the link is
 * lost after the start, that is told, and the outcome is cut short.
 */
[[nodiscard]] struct error *collect_over_ssh(const struct remote_request *remote,
                                             const struct collect_request *request,
                                             struct collect_outcome *outcome);
