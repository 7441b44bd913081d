/* A collector for Intel's ITT and JIT interfaces. The layouts are those of their public headers. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "agent/arch.h"
#include "agent/marks/marks.h"

#define MOST_EVENTS 4096

struct itt_id {
    uint64_t parts[3];
};

struct itt_domain {
    int is_enabled;
    const char *name;
    void *wide_name;
    int extra;
    void *more;
    struct itt_domain *next;
};

struct itt_string {
    const char *text;
};

enum counter_type {
    COUNTER_S64 = 2,
    COUNTER_U32,
    COUNTER_S32,
    COUNTER_U16,
    COUNTER_S16,
    COUNTER_FLOAT,
    COUNTER_DOUBLE
};

struct itt_counter {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    int type;
    _Atomic long value; /* a field that is the collector's to use */
};

struct itt_function {
    const char *name;
    void **pointer;
    void *at_first, *when_absent;
    int group;
};

/* Each module that uses ITT has one. */
struct itt_module {
    unsigned char magic[8];
    long version[3], state[3];
    pthread_mutex_t lock;
    void *library, *error_handler, *path;
    struct itt_function *functions;
    void *next, *threads;
    struct itt_domain *domains;
};

/* One text may name several kinds of thing, so each kind is kept with a letter before it. */
static const char *keep_as(char kind, const char *name)
{
    char key[256] = {kind};
    strncpy(key + 1, name, sizeof key - 2);
    return marks_keep(key, sizeof key);
}

static struct itt_domain *domain_create(const char *name)
{
    const char *kept = keep_as('d', name ?: "");
    struct itt_domain *domain = marks_space_of(kept);
    if (!domain->name)
        *domain = (struct itt_domain){.is_enabled = true, .name = kept + 1};
    return domain;
}

static struct itt_string *string_handle_create(const char *text)
{
    const char *kept = keep_as('s', text ?: "");
    struct itt_string *string = marks_space_of(kept);
    string->text = kept + 1;
    return string;
}

static const char *text_of(const struct itt_string *string)
{
    return string ? string->text : nullptr;
}

static uint64_t number_of(const struct itt_id *id)
{
    return id ? (id->parts[0] * 31 + id->parts[1]) * 31 + id->parts[2] : 0;
}

static void task_begin(const struct itt_domain *, struct itt_id, struct itt_id,
                       const struct itt_string *name)
{
    mark_task_begin(text_of(name));
}

static void task_begin_ex(const struct itt_domain *domain, [[maybe_unused]] void *clock,
                          [[maybe_unused]] uint64_t time, struct itt_id id, struct itt_id parent,
                          const struct itt_string *name)
{
    task_begin(domain, id, parent, name);
}

static void task_begin_fn(const struct itt_domain *, struct itt_id, struct itt_id,
                          const void *function)
{
    Dl_info found;
    mark_task_begin(dladdr(function, &found) && found.dli_sname
                        ? marks_keep(found.dli_sname, SIZE_MAX)
                        : nullptr);
}

static void task_begin_overlapped(const struct itt_domain *domain, struct itt_id id, struct itt_id,
                                  const struct itt_string *name)
{
    mark_span_begin(MARK_OVERLAPPED_TASK, text_of(name), domain, number_of(&id));
}

static void task_end_overlapped(const struct itt_domain *domain, struct itt_id id)
{
    mark_span_end(MARK_OVERLAPPED_TASK, domain, number_of(&id));
}

static void frame_begin(const struct itt_domain *domain, const struct itt_id *id)
{
    mark_span_begin(MARK_FRAME, domain->name, domain, number_of(id));
}

static void frame_end(const struct itt_domain *domain, const struct itt_id *id)
{
    mark_span_end(MARK_FRAME, domain, number_of(id));
}

static void old_frame_begin(const struct itt_domain *domain)
{
    if (domain)
        frame_begin(domain, nullptr);
}

static void old_frame_end(const struct itt_domain *domain)
{
    frame_end(domain, nullptr);
}

static void frame_submit(const struct itt_domain *domain, const struct itt_id *, uint64_t begin,
                         uint64_t end)
{
    uint64_t now = marks_time();
    mark_tell((struct wire_mark){MARK_FRAME, begin, subtract_or_zero(MIN(end, now), begin), 0, 0},
              domain->name);
}

static void marker(const struct itt_domain *, struct itt_id, const struct itt_string *name)
{
    mark_tell((struct wire_mark){.kind = MARK_EVENT}, text_of(name));
}

static const char *events[MOST_EVENTS];

static int event_create(const char *name, int length)
{
    static _Atomic int count;
    const char *kept = marks_keep(name ?: "", length > 0 ? (size_t)length : SIZE_MAX);
    int *number = marks_space_of(keep_as('e', kept));
    if (!*number && count < MOST_EVENTS - 1)
        events[ *number = ++count % MOST_EVENTS] = kept;
    return *number;
}

static int event_start(int event)
{
    if (event > 0 && event < MOST_EVENTS)
        mark_span_begin(MARK_EVENT, events[event], &events[event], pthread_self());
    return 0;
}

static int event_end(int event)
{
    if (event > 0 && event < MOST_EVENTS)
        mark_span_end(MARK_EVENT, &events[event], pthread_self());
    return 0;
}

static struct itt_counter *counter_create_typed(const char *name,
                                                [[maybe_unused]] const char *domain, int type)
{
    const char *kept = keep_as('c', name ?: "");
    struct itt_counter *counter = marks_space_of(kept);
    counter->name = kept + 1;
    counter->type = type;
    return counter;
}

static struct itt_counter *counter_create(const char *name)
{
    return counter_create_typed(name, nullptr, 0);
}

static struct itt_counter *counter_create_v3(const struct itt_domain *, const char *name, int type)
{
    return counter_create_typed(name, nullptr, type);
}

static void counter_add(struct itt_counter *counter, long amount)
{
    if (counter)
        mark_counter(counter->name, (double)(atomic_fetch_add(&counter->value, amount) + amount));
}

static void counter_subtract(struct itt_counter *counter, long amount)
{
    counter_add(counter, -amount);
}

static void counter_inc(struct itt_counter *counter)
{
    counter_add(counter, 1);
}

static void counter_dec(struct itt_counter *counter)
{
    counter_add(counter, -1);
}

static void named_add(const struct itt_domain *, const struct itt_string *name, long amount)
{
    counter_add(counter_create(text_of(name)), amount);
}

static void named_subtract(const struct itt_domain *domain, const struct itt_string *name,
                           long amount)
{
    named_add(domain, name, -amount);
}

static void named_inc(const struct itt_domain *domain, const struct itt_string *name)
{
    named_add(domain, name, 1);
}

static void named_dec(const struct itt_domain *domain, const struct itt_string *name)
{
    named_add(domain, name, -1);
}

static double value_at(const void *value, int type)
{
    switch (type) {
    case COUNTER_S64:
        return (double)*(const int64_t *)value;
    case COUNTER_U32:
        return *(const uint32_t *)value;
    case COUNTER_S32:
        return *(const int32_t *)value;
    case COUNTER_U16:
        return *(const uint16_t *)value;
    case COUNTER_S16:
        return *(const int16_t *)value;
    case COUNTER_FLOAT:
        return *(const float *)value;
    case COUNTER_DOUBLE:
        return *(const double *)value;
    default:
        return (double)*(const uint64_t *)value;
    }
}

static void counter_set_value(struct itt_counter *counter, const void *value)
{
    if (!counter || !value)
        return;
    double number = value_at(value, counter->type);
    counter->value = (long)number;
    mark_counter(counter->name, number);
}

static void thread_set_name(const char *name)
{
    mark_tell((struct wire_mark){.kind = MARK_THREAD_NAME}, name);
}

static void sync_rename(const void *object, const char *name)
{
    mark_tell((struct wire_mark){.kind = MARK_OBJECT_NAME, .value = (uint64_t)object}, name);
}

static void sync_create(const void *object, const char *type, const char *name)
{
    sync_rename(object, name ?: type);
}

static void sync_destroy(const void *object)
{
    sync_rename(object, nullptr);
}

static void pause_collection(void)
{
    mark_tell((struct wire_mark){.kind = MARK_PAUSE}, nullptr);
}

static void resume_collection(void)
{
    mark_tell((struct wire_mark){.kind = MARK_RESUME}, nullptr);
}

static void *function_named(const char *name)
{
    // clang-format off
    static const struct { const char *name; void *function; } functions[] = {
        {"domain_create", domain_create}, {"string_handle_create", string_handle_create},
        {"task_begin", task_begin}, {"task_begin_ex", task_begin_ex}, {"task_begin_fn", task_begin_fn},
        {"task_end", mark_task_end}, {"task_end_ex", mark_task_end},
        {"task_begin_overlapped", task_begin_overlapped}, {"task_end_overlapped", task_end_overlapped},
        {"frame_begin_v3", frame_begin}, {"frame_end_v3", frame_end}, {"frame_submit_v3", frame_submit},
        {"frame_create", domain_create}, {"frame_begin", old_frame_begin}, {"frame_end", old_frame_end},
        {"get_timestamp", marks_time}, {"marker", marker},
        {"event_create", event_create}, {"event_start", event_start}, {"event_end", event_end},
        {"counter_create", counter_create}, {"counter_create_typed", counter_create_typed},
        {"counter_create_v3", counter_create_v3},
        {"counter_inc", counter_inc}, {"counter_inc_delta", counter_add},
        {"counter_dec", counter_dec}, {"counter_dec_delta", counter_subtract},
        {"counter_inc_v3", named_inc}, {"counter_inc_delta_v3", named_add},
        {"counter_dec_v3", named_dec}, {"counter_dec_delta_v3", named_subtract},
        {"counter_set_value", counter_set_value}, {"counter_set_value_v3", counter_set_value},
        {"thread_set_name", thread_set_name},
        {"sync_create", sync_create}, {"sync_rename", sync_rename}, {"sync_destroy", sync_destroy},
        {"pause", pause_collection}, {"pause_scoped", pause_collection}, {"detach", pause_collection},
        {"resume", resume_collection}, {"resume_scoped", resume_collection},
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strncmp(name, "__itt_", strlen("__itt_")) == 0 &&
            strcmp(name + strlen("__itt_"), functions[i].name) == 0)
            return functions[i].function;
    return nullptr;
}

/* These mark their own inner workings, at a cost in every parallel region. */
static bool is_threading_runtime(const struct itt_module *module)
{
    Dl_info found;
    return dladdr(module, &found) &&
           (strstr(found.dli_fname, "/libomp") || strstr(found.dli_fname, "/libiomp") ||
            strstr(found.dli_fname, "/libtbb"));
}

EXPORTED void __itt_api_init(struct itt_module *module)
{
    bool is_served = !is_threading_runtime(module) && marks_start();
    for (struct itt_function *function = module->functions; function->name; function++)
        *function->pointer =
            (is_served ? function_named(function->name) : nullptr) ?: function->when_absent;
    for (struct itt_domain *domain = module->domains; domain && is_served; domain = domain->next)
        domain->is_enabled = true;
}

struct jit_method {
    unsigned id;
    const char *name;
    const void *address;
    unsigned size;
};

EXPORTED int Initialize(void)
{
    return marks_start();
}

EXPORTED int NotifyEvent(int event, const struct jit_method *method)
{
    enum {
        LOAD = 13,
        UPDATE = 15,
        UPDATE_V2 = 17,
        LOAD_V2 = 21,
        LOAD_V3 = 22
    };
    if (event == LOAD || event == UPDATE || event == UPDATE_V2 || event == LOAD_V2 ||
        event == LOAD_V3)
        mark_tell((struct wire_mark){.kind = MARK_CODE,
                                     .value = (uint64_t)method->address,
                                     .size = method->size},
                  method->name);
    return 1;
}
