#include <ctype.h>

#include "base/text.h"
#include "pmu/event_plan.h"
#include "pmu/generic_events.h"
#include "pmu/processors.h"
#include "pmu/vendor_names.h"

#define MOST_PRECISION 3
#define MOST_EVENTS 256

/* Intel's names for events that have counters of their own, or the same meaning everywhere. */
static const char *const other_names[][2] = {
    {"CPU_CLK_UNHALTED.THREAD", "cycles"},        {"CPU_CLK_UNHALTED.THREAD_P", "cycles"},
    {"CPU_CLK_UNHALTED.CORE", "cycles"},          {"CPU_CLK_UNHALTED.REF_TSC", "ref-cycles"},
    {"CPU_CLK_UNHALTED.REF", "ref-cycles"},       {"INST_RETIRED.ANY", "instructions"},
    {"BR_INST_RETIRED.ALL_BRANCHES", "branches"}, {"BR_MISP_RETIRED.ALL_BRANCHES", "branch-misses"},
    {"LONGEST_LAT_CACHE.MISS", "cache-misses"},
};

/* One item of a list, taken apart. */
struct wish {
    struct buffer name;  /* what it is looked up by */
    struct buffer label; /* what reports call it: all but its period */
    struct buffer terms; /* to apply afterwards */
    char *pmu;           /* or null */
    uint64_t period;
    unsigned precision;
    bool in_user, in_kernel, is_pinned, is_unsampled, wants_most_precision;
};

static void wish_deinit(struct wish *wish)
{
    vector_deinit(&wish->name);
    vector_deinit(&wish->label);
    vector_deinit(&wish->terms);
    free(wish->pmu);
}

const struct processor *processor_here(const char *pmu)
{
    AUTO_FREE char *id = sysfs_cpu_id();
    return processor_find(id, pmu);
}

static void join(struct buffer *out, const char *separator, const char *text)
{
    buffer_format(out, "%s%s", out->count ? separator : "", text);
}

static bool read_letters(struct wish *wish, const char *word)
{
    const char *letters = same_word(word, "usr") || same_word(word, "user") ? "u"
                          : same_word(word, "os")                           ? "k"
                                                                            : word;
    if (letters[strspn(letters, "ukpPD")])
        return false;
    for (; *letters; letters++) {
        wish->in_user |= *letters == 'u';
        wish->in_kernel |= *letters == 'k';
        wish->precision = MIN(wish->precision + (*letters == 'p'), MOST_PRECISION);
        wish->wants_most_precision |= *letters == 'P';
        wish->is_pinned |= *letters == 'D';
    }
    return true;
}

/* Tells whether the word is a period, or says that there is to be none. */
static struct error *read_period(struct wish *wish, const char *word, bool *is_period)
{
    const char *digits = strchr(word, '=');
    bool has_number = strncasecmp(word, "sa=", 3) == 0 || strncasecmp(word, "period=", 7) == 0;
    wish->is_unsampled |= same_word(word, "count");
    *is_period = has_number || same_word(word, "count") || same_word(word, "sample");
    if (!has_number)
        return nullptr;
    char *end;
    wish->period = strtoull(digits + 1, &end, digits[1] == '0' && digits[2] == 'x' ? 16 : 10);
    return *end || !isdigit((uint8_t)digits[1]) || !wish->period || wish->period >> 48
               ? error_new("'%s' needs a whole number of events, from 1 up.", word)
               : nullptr;
}

static bool read_field(struct wish *wish, const char *word)
{
    if (*word == 'c' && isdigit((uint8_t)word[1 + (word[1] == '=')])) {
        join(&wish->terms, ",", "cmask=");
        buffer_text(&wish->terms, word + 1 + (word[1] == '='));
    } else if (starts_with(word, "cmask=") || starts_with(word, "ldlat=") || equal(word, "inv") ||
               equal(word, "edge")) {
        join(&wish->terms, ",", word);
    } else {
        return false;
    }
    return true;
}

/* The first word, and any that is no modifier, is part of the name: "sched:sched_switch". */
static struct error *read_words(struct wish *wish, const char *text, const char *separator)
{
    CLEANUP(string_vector_deinit) string_vector words = text_split(text, separator);
    vector_for (word, &words) {
        bool is_period, is_modifier = wish->name.count && *separator == ':';
        TRY(read_period(wish, *word, &is_period));
        if (is_period)
            continue;
        join(&wish->label, ends_with(buffer_as_string(&wish->label), "/") ? "" : separator, *word);
        if (!is_modifier || !(read_letters(wish, *word) || read_field(wish, *word)))
            join(&wish->name, separator, *word);
    }
    return nullptr;
}

static struct error *read_wish(struct wish *wish, const char *item)
{
    const char *opening = strchr(item, '/'), *closing = strrchr(item, '/');
    if (!opening)
        return read_words(wish, item, ":");
    if (opening == closing)
        return error_new("'%s' lacks its closing slash.\nWrite it as: cpu/event=0x3c,umask=0/",
                         item);
    wish->pmu = string_copy_part(item, (size_t)(opening - item));
    AUTO_FREE char *inside = string_copy_part(opening + 1, (size_t)(closing - opening - 1));
    buffer_format(&wish->label, "%s/", wish->pmu);
    TRY(read_words(wish, inside, ","));
    buffer_text(&wish->label, "/");
    if (!wish->name.count)
        buffer_text(&wish->name, "config=0");
    return read_words(wish, closing + 1, ":");
}

static bool find_generic(const char *name, struct perf_event_attr *attributes)
{
    for (size_t i = 0; i < COUNT_OF(other_names); i++)
        name = same_word(name, other_names[i][0]) ? other_names[i][1] : name;
    return generic_event_find(name, attributes);
}

static bool find_tracepoint(const char *name, struct perf_event_attr *attributes)
{
    int length = (int)strcspn(name, ":");
    AUTO_FREE char *id = name[length] ? sysfs_read("kernel/tracing/events/%.*s/%s/id", length, name,
                                                   name + length + 1)
                                      : nullptr;
    attributes->type = PERF_TYPE_TRACEPOINT;
    attributes->config = id ? strtoull(id, nullptr, 10) : 0;
    return id;
}

/* The terms that stand for the name on that kind of core; null if it is not known there. */
static char *terms_for(const char *pmu, const char *name, struct perf_event_attr *attributes)
{
    const struct processor *processor = processor_here(pmu);
    const struct vendor_event *event;
    for (size_t i = 0; (event = processor_event(processor, i)); i++) {
        if (event->terms && same_word(name, event->name)) {
            attributes->sample_period = event->period;
            return string_copy(event->terms);
        }
    }
    CLEANUP(string_vector_deinit) string_vector names = pmu_list_events(pmu);
    vector_for (known, &names)
        if (same_word(name, *known))
            return string_copy(*known);
    bool is_raw = *name == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEFx")];
    return is_raw ? string_format("config=0x%s", name + (starts_with(name, "r0x") ? 3 : 1))
                  : nullptr;
}

/* On a hybrid processor, the kernel must be told which cores a generic event is for. */
static struct error *aim_generic(const char *pmu, struct perf_event_attr *attributes)
{
    struct perf_event_attr own = {};
    TRY(pmu_encode(pmu, "", &own));
    attributes->config |= (uint64_t)own.type << PERF_PMU_TYPE_SHIFT;
    return nullptr;
}

/* `pmu` is null on a machine without counters. */
static struct error *encode(struct wish *wish, const char *pmu, bool is_hybrid,
                            struct perf_event_attr *attributes, bool *is_known)
{
    const char *name = buffer_as_string(&wish->name);
    AUTO_FREE char *terms = nullptr;
    *is_known = true;
    if (find_generic(name, attributes)) {
        if (is_hybrid && attributes->type != PERF_TYPE_SOFTWARE)
            TRY(aim_generic(pmu, attributes));
    } else if ((terms = pmu ? terms_for(pmu, name, attributes) : nullptr) || wish->pmu) {
        TRY(pmu_encode(pmu, terms ?: name, attributes));
    } else {
        *is_known = find_tracepoint(name, attributes) ||
                    (pmu && !is_hybrid && vendor_event_find(name, attributes));
    }
    if (!*is_known || !wish->terms.count)
        return nullptr;
    if (attributes->type <= PERF_TYPE_HW_CACHE)
        return error_new("%s is a generic event, which takes no '%s'.", name,
                         buffer_as_string(&wish->terms));
    return pmu_encode(pmu, buffer_as_string(&wish->terms), attributes);
}

static void add_event(struct event_plan *plan, struct wish *wish, const char *pmu, bool names_pmu,
                      struct perf_event_attr attributes)
{
    const char *name = buffer_as_string(&wish->name), *label = buffer_as_string(&wish->label);
    bool is_ibs = equal(pmu ?: "", "ibs_op");
    bool is_of_memory = is_ibs || strcasestr(name, "mem-loads") || strcasestr(name, "mem-stores") ||
                        strcasestr(name, "LOAD_LATENCY");
    attributes.sample_period = wish->period ?: attributes.sample_period;
    attributes.precise_ip = wish->precision;
    attributes.pinned = wish->is_pinned;
    attributes.exclude_user = wish->in_kernel && !wish->in_user;
    attributes.exclude_kernel = wish->in_user && !wish->in_kernel;
    struct planned_event event = {
        names_pmu ? string_format("%s/%s/", pmu, label) : string_copy(label),
        attributes,
        .is_unsampled = wish->is_unsampled,
        .wants_most_precision = wish->wants_most_precision,
        .has_access_details = is_of_memory && !wish->is_unsampled,
        .is_hardware =
            attributes.type != PERF_TYPE_SOFTWARE && attributes.type != PERF_TYPE_TRACEPOINT,
    };
    event.has_cpus = event.is_hardware && pmu && pmu_cpus(pmu, &event.cpus);
    /* IBS leaves out the kernel only if it is asked to do so in software. */
    if (is_ibs && pmu_has(pmu, "format", "swfilt"))
        error_destroy(pmu_encode(pmu, "swfilt", &event.attributes));
    vector_push(plan, event);
}

static struct error *unknown_event(const char *name, bool has_counters)
{
    return error_new("there is no event named '%s' here%s.\n"
                     "To list them: dwell collect-with runsa --knob 'event-config=?'",
                     name, has_counters ? "" : ", and the machine has no hardware counters");
}

/* Adds the item for one kind of core. What is for no core goes with the first. */
static struct error *add_item(struct event_plan *plan, const char *item, const string_vector *cores,
                              size_t index, bool *is_known)
{
    CLEANUP(wish_deinit) struct wish wish = {};
    TRY(read_wish(&wish, item));
    if (ends_with(buffer_as_string(&wish.name), "_PS")) { /* Intel's mark of a precise event */
        wish.name.count -= strlen("_PS");
        wish.precision = 2;
    }
    const char *core = cores->count ? cores->items[index] : nullptr, *pmu = wish.pmu ?: core;
    bool is_on_a_core = core && !wish.pmu, is_found;
    for (size_t i = 0; core && wish.pmu && i < cores->count; i++)
        is_on_a_core |= equal(cores->items[i], wish.pmu);
    struct perf_event_attr attributes = {};
    TRY(encode(&wish, pmu, is_on_a_core && cores->count > 1, &attributes, &is_found));
    *is_known |= is_found;
    is_on_a_core &=
        attributes.type != PERF_TYPE_SOFTWARE && attributes.type != PERF_TYPE_TRACEPOINT;
    if (is_found && (is_on_a_core && core ? equal(pmu, core) : index == 0))
        add_event(plan, &wish, pmu, is_on_a_core && cores->count > 1 && !wish.pmu, attributes);
    return nullptr;
}

static struct error *add_group(struct event_plan *plan, const string_vector *items)
{
    CLEANUP(string_vector_deinit) string_vector cores = pmu_list_cores();
    AUTO_FREE bool *is_known = allocate(items->count, sizeof *is_known);
    for (size_t core = 0; core < MAX(cores.count, 1); core++) {
        size_t leader = plan->count;
        for (size_t i = 0; i < items->count; i++)
            TRY(add_item(plan, items->items[i], &cores, core, &is_known[i]));
        for (size_t i = leader + 1; i < plan->count; i++)
            plan->items[i].joins_group = true;
    }
    for (size_t i = 0; i < items->count; i++)
        if (!is_known[i])
            return unknown_event(items->items[i], cores.count);
    return plan->count > MOST_EVENTS ? error_new("at most %d events can be asked for.", MOST_EVENTS)
                                     : nullptr;
}

/* Splits at the commas that are neither between slashes nor in braces. */
static string_vector split_list(const char *list)
{
    AUTO_FREE char *marked = string_copy(list);
    bool in_slashes = false, in_braces = false;
    for (char *at = marked; *at; at++) {
        in_slashes ^= *at == '/';
        in_braces = *at == '{' || (in_braces && *at != '}');
        if (*at == ',' && !in_slashes && !in_braces)
            *at = '\n';
    }
    return text_split(marked, "\r\n");
}

struct error *event_plan_add_list(struct event_plan *plan, const char *list)
{
    CLEANUP(string_vector_deinit) string_vector parts = split_list(list);
    vector_for (part, &parts) {
        char *end = **part == '{' ? strchr(*part, '}') : nullptr;
        if (**part == '{' && !end)
            return error_new("the group '%s' lacks its closing brace.", *part);
        if (end)
            *end++ = '\0';
        CLEANUP(string_vector_deinit) string_vector items = split_list(*part + (end != nullptr));
        /* What follows a group is for each of its events. */
        vector_for (item, &items) {
            AUTO_FREE char *bare = *item;
            *item = string_format("%s%s", bare, end ?: "");
        }
        TRY(add_group(plan, &items));
    }
    return nullptr;
}

string_vector event_names_here(void)
{
    CLEANUP(string_vector_deinit) string_vector cores = pmu_list_cores();
    CLEANUP(string_vector_deinit) string_vector generic = generic_event_names();
    string_vector names = {};
    vector_for (name, &generic) {
        struct perf_event_attr attributes;
        if (generic_event_find(*name, &attributes) &&
            (cores.count || attributes.type == PERF_TYPE_SOFTWARE))
            vector_push(&names, string_copy(*name));
    }
    vector_for (core, &cores) {
        const struct processor *processor = processor_here(*core);
        const struct vendor_event *event;
        for (size_t i = 0; (event = processor_event(processor, i)); i++)
            vector_push(&names, string_copy(event->name));
        AUTO_VECTOR string_vector own = pmu_list_events(*core);
        vector_for (name, &own)
            vector_push(&names, *name);
    }
    if (cores.count == 1)
        vendor_event_names(&names);
    return names;
}
