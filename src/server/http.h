/* A server on the loopback address, for the one user who has its token. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define TOKEN_BYTES 24

struct http_server {
    /* Set by the caller. */
    struct bytes page;
    /* Answers JSON with JSON, which is then freed. It is called from many threads. */
    char *(*answer)(void *context, const char *question);
    void *context;

    char *token;
    int port;
};

/* Port 0 is any free one. It serves until the process ends. */
[[nodiscard]] struct error *http_start(struct http_server *server, int port);
