/* The program's end of the wire. All but mailbox_open are safe in a signal handler. */
#pragma once

#include "agent/wire.h"

/* NULL in a process that is not profiled. */
extern struct wire *wire;

struct letter {
    struct wire_message *message;
    _Atomic uint32_t *state;
    uint32_t tid;
    bool is_urgent;
};

/* `address` is the value of WIRE_VARIABLE. */
bool mailbox_open(const char *address);

static inline bool mailbox_is_open(void)
{
    return wire && !wire->has_ended;
}

struct task_ids own_ids(void);

/* Takes a slot with room for `size` bytes after the message. Returns false if none is free. */
bool letter_begin(struct letter *letter, enum message_kind kind, struct task_ids task, size_t size);
void letter_send(const struct letter *letter);
/* Returns when the collector has dealt with it, or is found to be away. */
void letter_send_and_wait(const struct letter *letter);

/* Tells of something that happened to the calling thread. `parent` is NULL but for a new task. */
void mailbox_tell(enum message_kind kind, const struct task_ids *parent);
