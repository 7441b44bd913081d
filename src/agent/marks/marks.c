#include "agent/marks/marks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "agent/arch.h"
#include "agent/mailbox.h"

#define LONGEST_NAME 500
#define DEEPEST_TASKS 32
#define MOST_OPEN_SPANS 256
#define KEPT_BUCKETS 4096

struct kept {
    struct kept *next;
    uint64_t space[MARKS_SPACE_SIZE / sizeof(uint64_t)];
    char text[];
};

struct open_span {
    const char *name;
    uint64_t begin;
    const void *scope;
    uint64_t id;
    enum mark_kind kind;
};

static struct kept *_Atomic kept_texts[KEPT_BUCKETS];
static struct open_span open_spans[MOST_OPEN_SPANS];
static size_t open_span_count;
static atomic_flag spans_lock;

static thread_local struct {
    struct task_ids ids;
    size_t depth;
    struct {
        const char *name;
        uint64_t begin;
    } tasks[DEEPEST_TASKS];
} own;

static void after_fork_in_child(void)
{
    own.ids.tid = 0;
    atomic_flag_clear(&spans_lock);
    if (wire && wire->only_child_of)
        wire = nullptr;
}

__attribute__((constructor)) static void prepare(void)
{
    const char *address = getenv(WIRE_VARIABLE);
    if (address && mailbox_prepare(address))
        pthread_atfork(nullptr, nullptr, after_fork_in_child);
}

bool marks_start(void)
{
    return mailbox_open();
}

uint64_t marks_time(void)
{
    return clock_now();
}

const char *marks_keep(const char *text, size_t length)
{
    length = strnlen(text, MIN(length, LONGEST_NAME));
    size_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (uint8_t)text[i];
    struct kept *_Atomic *bucket = &kept_texts[hash % KEPT_BUCKETS];
    struct kept *first = *bucket, *fresh = nullptr;
    do {
        for (struct kept *each = first; each; each = each->next) {
            if (strncmp(each->text, text, length) == 0 && !each->text[length]) {
                free(fresh);
                return each->text;
            }
        }
        if (!fresh && !(fresh = calloc(1, sizeof *fresh + length + 1)))
            abort();
        memcpy(fresh->text, text, length);
        fresh->next = first;
    } while (!atomic_compare_exchange_strong(bucket, &first, fresh));
    return fresh->text;
}

void *marks_space_of(const char *kept)
{
    return (char *)kept - MARKS_SPACE_SIZE;
}

static void tell(struct wire_mark mark, uint64_t time, const char *name, const char *current)
{
    if (!mailbox_is_open())
        return;
    if (!own.ids.tid)
        own.ids = own_ids();
    size_t lengths[] = {strnlen(name, LONGEST_NAME), strnlen(current, LONGEST_NAME)};
    struct wire_message head = {.time = time,
                                .kind = MESSAGE_MARK,
                                .size = (uint32_t)(sizeof mark + lengths[0] + lengths[1] + 2),
                                .task = own.ids};
    struct letter letter;
    if (!letter_begin(&letter, head, false)) {
        wire->lost_wait_events++;
        return;
    }
    char *end = mempcpy(mempcpy(letter.message + 1, &mark, sizeof mark), name, lengths[0]);
    *end = '\0';
    *(char *)mempcpy(end + 1, current, lengths[1]) = '\0';
    if (mark.kind == MARK_PAUSE || mark.kind == MARK_RESUME)
        letter_send_wish(&letter);
    else
        letter_send(&letter);
}

void mark_tell(struct wire_mark mark, const char *name)
{
    uint64_t now = marks_time();
    mark.begin = mark.begin ?: now;
    tell(mark, now, name ?: "", "");
}

static const char *current_task(void)
{
    return own.depth ? own.tasks[MIN(own.depth, DEEPEST_TASKS) - 1].name : "";
}

void mark_task_begin(const char *name)
{
    if (own.depth++ >= DEEPEST_TASKS)
        return;
    uint64_t now = marks_time();
    own.tasks[own.depth - 1].name = name && *name ? name : "[unnamed task]";
    own.tasks[own.depth - 1].begin = now;
    tell((struct wire_mark){.kind = MARK_TASK_BEGIN}, now, "", current_task());
}

void mark_task_end(void)
{
    if (!own.depth)
        return;
    if (--own.depth >= DEEPEST_TASKS)
        return;
    uint64_t now = marks_time(), begin = own.tasks[own.depth].begin;
    tell((struct wire_mark){MARK_TASK_END, begin, now - begin, 0, 0}, now,
         own.tasks[own.depth].name, current_task());
}

/* It takes the lock. Gives the place after the last if there is no such span. */
static struct open_span *lock_span(enum mark_kind kind, const void *scope, uint64_t id)
{
    while (atomic_flag_test_and_set(&spans_lock))
        KERNEL(SYS_sched_yield);
    struct open_span *span = open_spans;
    while (span < open_spans + open_span_count &&
           (span->kind != kind || span->scope != scope || span->id != id))
        span++;
    return span;
}

/* A frame that is begun again goes on. An event that is begun again had no length. */
void mark_span_begin(enum mark_kind kind, const char *name, const void *scope, uint64_t id)
{
    struct open_span *span = lock_span(kind, scope, id),
                     fresh = {name, marks_time(), scope, id, kind};
    bool is_open = span < open_spans + open_span_count;
    uint64_t earlier = is_open && kind == MARK_EVENT ? span->begin : 0;
    if (earlier || (!is_open && open_span_count < MOST_OPEN_SPANS)) {
        *span = fresh;
        open_span_count += !is_open;
    } else if (!is_open && wire) {
        wire->lost_wait_events++;
    }
    atomic_flag_clear(&spans_lock);
    if (earlier)
        mark_tell((struct wire_mark){.kind = kind, .begin = earlier}, name);
}

void mark_span_end(enum mark_kind kind, const void *scope, uint64_t id)
{
    struct open_span *span = lock_span(kind, scope, id), ended = {};
    if (span < open_spans + open_span_count) {
        ended = *span;
        *span = open_spans[--open_span_count];
    }
    atomic_flag_clear(&spans_lock);
    if (ended.begin)
        mark_tell((struct wire_mark){kind, ended.begin, marks_time() - ended.begin, 0, 0},
                  ended.name);
}

__attribute__((destructor)) static void tell_of_last_events(void)
{
    for (const struct open_span *span = open_spans; span < open_spans + open_span_count; span++)
        if (span->kind == MARK_EVENT)
            mark_tell((struct wire_mark){.kind = MARK_EVENT, .begin = span->begin}, span->name);
}

void mark_counter(const char *name, double value)
{
    struct wire_mark mark = {.kind = MARK_COUNTER};
    memcpy(&mark.value, &value, sizeof value);
    mark_tell(mark, name);
}
