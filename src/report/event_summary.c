#include <inttypes.h>

#include "base/text.h"
#include "query/accesses.h"
#include "query/metrics.h"
#include "query/traffic.h"
#include "report/event_reports.h"

#define PEAK_BINS 100
#define SAY(...) arena_format(&summary->strings, __VA_ARGS__)

static void add_counts(struct summary *summary, const struct event_groups *groups)
{
    summary_add(summary, 0, "Hardware Events", nullptr, BLANK_VALUE);
    vector_for (event, &groups->events) {
        uint64_t count =
            groups->order.count ? event_tallies(groups, 0)[event - groups->events.items].count : 0;
        summary_add(summary, 1, event->name, SAY("events:%s", event->name),
                    event->sums.wanted_time && !event->sums.running_time ? UNKNOWN_VALUE
                                                                         : count_value(count));
        summary_add(summary, 1, nullptr, SAY("event_samples:%s", event->name),
                    count_value(event->samples));
    }
}

static void add_rates(struct summary *summary, const struct metric_source *source,
                      struct core_kind *core, const struct event_tally *tallies)
{
    const char *pmu = source->cores.count > 1 ? core->name.pmu : "";
    size_t start = summary->metrics.count;
    bool is_parent_flagged = false;
    for (const struct metric_type *type = metric_types; type < metric_types + METRIC_COUNT;
         type++) {
        struct value value = metric_value(source, core, tallies, type);
        if (value.kind == VALUE_UNKNOWN)
            continue;
        if (summary->metrics.count == start)
            summary_add(summary, 0,
                        *pmu ? SAY("Microarchitecture of %s", pmu) : "Microarchitecture", nullptr,
                        BLANK_VALUE);
        summary_add(summary, 1 + type->is_child, type->title,
                    SAY("%s%s%s", pmu, *pmu ? ":" : "", type->name), value);
        bool is_flagged = metric_is_flagged(type, value);
        is_parent_flagged = type->is_child ? is_parent_flagged : is_flagged;
        if (is_flagged && (is_parent_flagged || type == metric_named("heavy_operations")))
            summary_add(summary, 2 + type->is_child, "Advice", nullptr, text_value(type->advice));
    }
}

static void add_accesses(struct summary *summary, const struct view *view)
{
    AUTO_VECTOR struct access_groups levels =
        group_accesses(view, &(struct key_list){}, ACCESSES_BY_LEVEL);
    uint64_t loads = 0;
    vector_for (level, &levels)
        loads += level->loads;
    if (!loads)
        return;
    summary_add(summary, 0, "Sampled Loads by Level", nullptr, BLANK_VALUE);
    vector_for (level, &levels) {
        if (level->loads)
            summary_add(summary, 1, memory_level_name(level->heaviest->level), nullptr,
                        percent_value(level->loads, loads));
        if (level->timed)
            summary_add(summary, 2, "Mean Latency in Cycles", nullptr,
                        (struct value){VALUE_RATIO, .percent = level->latency / level->timed});
    }
}

static void add_bandwidth(struct summary *summary, const struct profile *profile)
{
    uint64_t elapsed = profile->run.progress.time;
    AUTO_VECTOR struct traffic_sums sockets = sum_traffic(profile, 0, elapsed + 1, 1);
    AUTO_VECTOR struct traffic_sums bins =
        sum_traffic(profile, 0, elapsed / PEAK_BINS + 1, PEAK_BINS);
    if (sockets.count)
        summary_add(summary, 0, "Memory Bandwidth in GB/s", nullptr, BLANK_VALUE);
    vector_for (socket, &sockets) {
        struct value peak = traffic_rate(0, 0);
        vector_for (bin, &bins) {
            struct value rate = traffic_rate(bin->read_bytes + bin->written_bytes, bin->duration);
            if (bin->host == socket->host && bin->socket == socket->socket &&
                rate.percent > peak.percent)
                peak = rate;
        }
        summary_add(summary, 1,
                    SAY("Socket %" PRIu64 " of %s", socket->socket,
                        profile_text(profile, (text_id)socket->host)),
                    nullptr, BLANK_VALUE);
        summary_add(summary, 2, "Mean Read", nullptr,
                    traffic_rate(socket->read_bytes, socket->duration));
        summary_add(summary, 2, "Mean Write", nullptr,
                    traffic_rate(socket->written_bytes, socket->duration));
        summary_add(summary, 2, "Peak Total", nullptr, peak);
    }
}

void add_event_metrics(struct summary *summary, const struct view *view)
{
    CLEANUP(event_groups_deinit) struct event_groups groups;
    event_groups_init(&groups, view, &(struct key_list){});
    CLEANUP(metric_source_deinit) struct metric_source source;
    const struct view_options *options = view->options;
    metric_source_init(&source, view->profile, &groups.events,
                       !options->filters.count && !options->begin_time && !options->end_time);
    for (size_t i = 0; i < source.cores.count && groups.order.count; i++)
        add_rates(summary, &source, &source.cores.items[i], event_tallies(&groups, 0));
    add_accesses(summary, view);
    add_bandwidth(summary, view->profile);
    if (groups.events.count)
        add_counts(summary, &groups);
}
