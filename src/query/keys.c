#include "query/keys.h"

#include <stdio.h>

#include "base/text.h"

#define OF_FUNCTION                                                                                \
    (KEY_BIT(KEY_MODULE) | KEY_BIT(KEY_FULL_NAME) | KEY_BIT(KEY_SOURCE_FILE) |                     \
     KEY_BIT(KEY_START_ADDRESS))

const struct group_key group_keys[KEY_COUNT] = {
    [KEY_FUNCTION] = {"function", "Function", false, .details = OF_FUNCTION},
    [KEY_FULL_NAME] = {"function-full", "Function (Full)", false, .details = OF_FUNCTION},
    [KEY_MANGLED_NAME] = {"function-mangled", "Function (Mangled)", false, .details = OF_FUNCTION},
    [KEY_START_ADDRESS] = {"function-start-address", "Start Address", false,
                           .details = OF_FUNCTION},
    [KEY_MODULE] = {"module", "Module", false, .details = KEY_BIT(KEY_MODULE_PATH)},
    [KEY_MODULE_PATH] = {"module-path", "Module Path", false, .details = KEY_BIT(KEY_MODULE)},
    [KEY_SOURCE_FILE] = {"source-file", "Source File", false, .details = KEY_BIT(KEY_SOURCE_PATH)},
    [KEY_SOURCE_PATH] = {"source-file-path", "Source File Path", false,
                         .details = KEY_BIT(KEY_SOURCE_FILE)},
    [KEY_SOURCE_LINE] = {"source-line", "Source Line", false, .details = KEY_BIT(KEY_SOURCE_FILE)},
    [KEY_ADDRESS] = {"address", "Address", false,
                     .details = KEY_BIT(KEY_MODULE) | KEY_BIT(KEY_FUNCTION) |
                                KEY_BIT(KEY_SOURCE_FILE) | KEY_BIT(KEY_SOURCE_LINE)},
    [KEY_THREAD] = {"thread", "Thread", true,
                    .details = KEY_BIT(KEY_THREAD_ID) | KEY_BIT(KEY_PROCESS_ID)},
    [KEY_THREAD_ID] = {"thread-id", "TID", true,
                       .details = KEY_BIT(KEY_THREAD) | KEY_BIT(KEY_PROCESS_ID)},
    [KEY_PROCESS] = {"process", "Process", true, .details = KEY_BIT(KEY_PROCESS_ID)},
    [KEY_PROCESS_ID] = {"process-id", "PID", true, .details = 0},
    [KEY_RANK] = {"rank", "Rank", true, .details = 0},
    [KEY_HOST] = {"host", "Host", true, .details = 0},
    [KEY_TASK] = {"task", "Task", true, .details = 0},
    [KEY_SYNC_OBJECT] = {"sync-object", "Sync Object", .is_of_wait = true},
    [KEY_WAIT_TYPE] = {"wait-type", "Wait Type", .is_of_wait = true},
    [KEY_HOLDER] = {"holder", "Holder", .is_of_wait = true},
    [KEY_HOLDER_THREAD] = {"holder-thread", "Holder Thread", .is_of_wait = true},
    [KEY_STACK] = {"callstack", "Function Stack", .is_of_wait = true},
    [KEY_HOLDER_STACK] = {"holder-stack", "Holder Stack", .is_of_wait = true},
    [KEY_DATA_ADDRESS] = {"data-address", "Data Address", .is_of_access = true},
    [KEY_CACHE_LINE] = {"cacheline", "Cache Line", .is_of_access = true},
};

struct error *key_find(const char *name, const struct group_key **key)
{
    AUTO_BUFFER struct buffer choices = {};
    if (same_word(name, "source-function"))
        name = group_keys[KEY_FUNCTION].name; /* a function's pieces are always one row */
    for (*key = group_keys; *key < group_keys + KEY_COUNT; ++*key) {
        if (same_word(name, (*key)->name) || same_word(name, (*key)->title))
            return nullptr;
        buffer_format(&choices, "%s%s", choices.count ? ", " : "", (*key)->name);
    }
    return error_new("there is no column '%s' to group or filter by.\nChoose from: %s", name,
                     buffer_as_string(&choices));
}

static const struct profile_thread *thread_of(struct subject subject)
{
    return &subject.view->profile->threads.items[subject.thread];
}

static const struct profile_process *process_of(struct subject subject)
{
    return &subject.view->profile->processes.items[thread_of(subject)->process];
}

static uint64_t address_of(struct subject subject)
{
    return subject.view->profile->locations.items[subject.frame->location].address;
}

uint64_t key_identity(const struct group_key *key, struct subject subject)
{
    switch (key_id_of(key)) {
    case KEY_MODULE:
    case KEY_MODULE_PATH:
        return view_function_of(subject.view, subject.frame)->module;
    case KEY_SOURCE_FILE:
    case KEY_SOURCE_PATH:
        return subject.frame->file;
    case KEY_SOURCE_LINE:
        return pair_key(subject.frame->file, subject.frame->line);
    case KEY_ADDRESS:
        return address_of(subject)
                   ? pair_key(1, (uint32_t)(subject.frame - subject.view->frames.items))
                   : subject.frame->function;
    case KEY_THREAD:
        return thread_of(subject)->plain;
    case KEY_THREAD_ID:
        return thread_of(subject)->task;
    case KEY_PROCESS:
        return thread_of(subject)->process;
    case KEY_PROCESS_ID:
        return pair_key(process_of(subject)->host, process_of(subject)->pid);
    case KEY_RANK:
        return process_of(subject)->rank;
    case KEY_HOST:
        return process_of(subject)->host;
    case KEY_TASK:
        return thread_of(subject)->marked_task;
    default:
        return subject.frame->function;
    }
}

static struct value file_value(const struct profile *profile, uint32_t file, enum key_id key)
{
    const struct profile_file *entry = &profile->files.items[file];
    return text_or_unknown(
        profile_text(profile, key == KEY_SOURCE_FILE ? entry->name : entry->path));
}

struct value function_value(const struct view *view, uint32_t function, enum key_id key)
{
    const struct profile *profile = view->profile;
    const struct view_function *own = &view->functions.items[function];
    const struct profile_module *module = &profile->modules.items[own->module];
    switch (key) {
    case KEY_FUNCTION:
        return text_value(own->name);
    case KEY_FULL_NAME:
        return text_value(own->full_name);
    case KEY_MANGLED_NAME:
        return text_value(own->mangled_name);
    case KEY_START_ADDRESS:
        return address_or_unknown(own->start);
    case KEY_MODULE:
    case KEY_MODULE_PATH:
        return text_value(profile_text(profile, key == KEY_MODULE ? module->name : module->path));
    case KEY_SOURCE_FILE:
    case KEY_SOURCE_PATH:
        return file_value(profile, own->file, key);
    default:
        return BLANK_VALUE;
    }
}

struct value key_value(const struct group_key *key, struct subject subject)
{
    static thread_local char thread_label[128];
    const struct profile *profile = subject.view->profile;
    switch (key_id_of(key)) {
    case KEY_SOURCE_FILE:
    case KEY_SOURCE_PATH:
        return file_value(profile, subject.frame->file, key_id_of(key));
    case KEY_SOURCE_LINE:
        return count_or_unknown(subject.frame->line);
    case KEY_ADDRESS:
        return address_or_unknown(address_of(subject));
    case KEY_THREAD: {
        const char *name =
            profile_text(profile, profile->threads.items[thread_of(subject)->plain].name);
        int length = snprintf(thread_label, sizeof thread_label, "%s (TID: %u)", name,
                              thread_of(subject)->tid);
        return text_value(
            thread_of(subject)->tid && length < (int)sizeof thread_label ? thread_label : name);
    }
    case KEY_THREAD_ID:
        return count_or_unknown(thread_of(subject)->tid);
    case KEY_PROCESS:
        return text_value(profile_text(profile, process_of(subject)->name));
    case KEY_PROCESS_ID:
        return count_or_unknown(process_of(subject)->pid);
    case KEY_RANK:
        return process_of(subject)->rank == NONE ? UNKNOWN_VALUE
                                                 : count_value(process_of(subject)->rank);
    case KEY_TASK:
        return text_value(thread_of(subject)->marked_task
                              ? profile_text(profile, thread_of(subject)->marked_task)
                              : "[Outside any task]");
    case KEY_HOST:
        return text_or_unknown(profile_text(profile, process_of(subject)->host));
    default:
        return function_value(subject.view, subject.frame->function, key_id_of(key));
    }
}

static bool value_is(enum key_id key, struct subject subject, const char *text)
{
    struct value value = key_value(&group_keys[key], subject);
    if (value.kind == VALUE_TEXT)
        return equal(value.text, text);
    if (value.kind == VALUE_UNKNOWN)
        return strcasecmp(text, "[Unknown]") == 0;
    char *end;
    uint64_t number = strtoull(text, &end, value.kind == VALUE_ADDRESS ? 16 : 10);
    return *text && !*end && number == (uint64_t)value.number;
}

static bool is_other_name(const struct view_function *function, const char *text)
{
    bool is_found = equal(function->label, text);
    if (is_found || !*function->other_names)
        return is_found;
    CLEANUP(string_vector_deinit) string_vector others = text_split(function->other_names, ";");
    vector_for (other, &others)
        is_found |=
            starts_with(*other, text) && (!(*other)[strlen(text)] || (*other)[strlen(text)] == '(');
    return is_found;
}

bool key_matches(const struct group_key *key, struct subject subject, const char *text)
{
    if (key->is_of_wait || key->is_of_access)
        return false;
    if (value_is(key_id_of(key), subject, text))
        return true;
    switch (key_id_of(key)) {
    case KEY_FUNCTION:
        return is_other_name(view_function_of(subject.view, subject.frame), text) ||
               value_is(KEY_FULL_NAME, subject, text) || value_is(KEY_MANGLED_NAME, subject, text);
    case KEY_MODULE:
        return value_is(KEY_MODULE_PATH, subject, text);
    case KEY_SOURCE_FILE:
        return value_is(KEY_SOURCE_PATH, subject, text);
    case KEY_THREAD:
        return equal(profile_text(subject.view->profile, thread_of(subject)->name), text) ||
               value_is(KEY_THREAD_ID, subject, text);
    case KEY_PROCESS:
        return value_is(KEY_PROCESS_ID, subject, text);
    default:
        return false;
    }
}
