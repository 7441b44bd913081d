/*
 * One ssh connection, carrying messages and the program's three standard streams. Nothing here
 * blocks, so each end always notices when the other has gone. Both are of one version of Dwell.
 */
#pragma once

#include <poll.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/cursor.h"

#define LONGEST_SILENCE (6 * SECOND)
/* A sender of bulk waits while more than this is unsent. */
#define LINK_WINDOW (256 * KIB)
#define STREAM_COUNT 3

enum message_type {
    /* The link's own. */
    MESSAGE_ALIVE,
    MESSAGE_STREAM_BYTES, /* none at its end */
    MESSAGE_STREAM_TAKEN, /* a count; 0 if its reader has gone */
    /* To the target. */
    MESSAGE_START,
    MESSAGE_SIGNAL,
    MESSAGE_COMMAND,
    MESSAGE_WANT_FILE,
    MESSAGE_WANT_NO_MORE,
    /* To the host. */
    MESSAGE_RECORDING,
    MESSAGE_NOTICE,
    MESSAGE_ANSWER,
    MESSAGE_OUTCOME,
    MESSAGE_FILE_START,
    MESSAGE_FILE_BYTES, /* none at its end */
    MESSAGE_GOODBYE,
};

struct stream {
    int descriptor; /* -1 once it is closed */
    bool is_source;
    size_t untaken;        /* of a source: sent, and not yet written at the other end */
    struct buffer pending; /* of a sink */
    bool has_ended;
};

enum link_state {
    LINK_GOOD,
    LINK_CLOSED,
    LINK_SILENT,
    LINK_GARBLED,
};

struct link {
    int in, out;
    enum link_state state;
    struct buffer received, unsent;
    size_t taken; /* of `received` */
    uint64_t last_heard, last_sent;
    struct stream streams[STREAM_COUNT];
};

/* Takes the descriptors. The streams start closed. */
void link_init(struct link *link, int in, int out);
void link_deinit(struct link *link);

void link_send(struct link *link, enum message_type type, struct bytes payload);
/* Empties `payload`. */
void link_send_buffer(struct link *link, enum message_type type, struct buffer *payload);
void link_send_numbers(struct link *link, enum message_type type, const uint64_t *numbers,
                       size_t count);

/* Waits at most that long for the link or any of `others`, and moves what can be moved. */
void link_work(struct link *link, struct pollfd *others, size_t count, uint64_t longest_wait);
/* Gives the next message that is not the link's own. It lasts until link_work. */
bool link_next(struct link *link, enum message_type *type, struct cursor *payload);

/* Sends what the sources hold now, though they may stay open. */
void link_drain_sources(struct link *link);
/* Writes what the sinks still wait to write. This alone may block. */
void link_drain_sinks(struct link *link);

/* Appends what one read gives, and gives its size: 0 at the end, -1 if nothing waits. */
ssize_t read_some(int descriptor, struct buffer *out);
