/* The program's end of the wire. All but mailbox_prepare are safe in a signal handler. */
#pragma once

#include "agent/wire.h"

/* null in a process that is not profiled. */
extern struct wire *wire;

struct letter {
    struct wire_message *message;
    _Atomic uint32_t *state;
    uint32_t tid;
    bool is_urgent;
};

/* Of enum agent_duty. */
extern uint32_t agent_duties;

/* `address` is the value of WIRE_VARIABLE. */
bool mailbox_prepare(const char *address);
/* It may be called again, and by several threads at once. */
bool mailbox_open(void);

static inline bool mailbox_is_open(void)
{
    return wire && !wire->has_ended;
}

struct task_ids own_ids(void);

uint64_t mailbox_time(void);

/* Takes a slot for the head and the bytes that it announces. Returns false if none is free. */
bool letter_begin(struct letter *letter, struct wire_message head, bool has_stack);
void letter_send(const struct letter *letter);
/* Returns when the collector has dealt with it, or is found to be away. */
void letter_send_and_wait(const struct letter *letter);
/* For a pause or resume: waits, no longer than that, until it has taken effect. */
void letter_send_wish(const struct letter *letter);

/* Sends a short message that has no stack, or counts it as lost. */
void letter_post(enum message_kind kind, struct task_ids task, uint64_t time, const void *body,
                 size_t size);

/* Tells of something that happened to the calling thread. `parent` is null but for a new task. */
void mailbox_tell(enum message_kind kind, const struct task_ids *parent, bool waits);
