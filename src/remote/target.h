/*
 * The target's side. It runs a collector as its child, and stands between that and the link, so
 * that no delay on the link can hold up the sampling.
 */
#pragma once

#include "collect/collect.h"

#define SERVE_ARGUMENT "--serve-ssh"

/* Reads the request from the arguments, which end with null. It may keep pointers into them. */
typedef struct error *request_reader(char **arguments, struct collect_request *request);

/*
 * Serves one collection on standard input and output, and gives the exit status. It runs itself
 * again for the collector, with more arguments than the first.
 */
int serve_host(char **arguments, request_reader *read_request);
