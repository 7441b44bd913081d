#include "report/job_reports.h"

enum {
    FIELD_USE,
    FIELD_RANK = FIELD_USE + USE_COUNT,
    FIELD_HOST,
    FIELD_START,
    FIELD_ELAPSED,
    FIELD_CPU_TIME,
    FIELD_MPI_TIME,
    FIELD_THREADS,
    FIELD_THREAD_IMBALANCE,
    FIELD_END,
};

struct row {
    uint32_t rank;
    text_id host;
    const struct profile_part *part; /* null where the launcher was recorded */
    uint64_t uses[USE_COUNT], cpu_time;
    struct rank_time work;
};

struct rows {
    VECTOR(struct row) list;
    struct arena strings;
};

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    vector_deinit(&rows->list);
    arena_deinit(&rows->strings);
}

struct error *check_has_ranks(const struct view *view)
{
    if (view->profile->run.job.rank_count)
        return nullptr;
    return error_new("%s has no MPI ranks.\n"
                     "To collect them: mpiexec -n N dwell collect hotspots -- PROGRAM",
                     view->profile->result);
}

static const char *story_of(struct arena *strings, const struct profile_part *part)
{
    if (part->state != PART_ENDED)
        return part->state == PART_RUNNING ? "running" : "interrupted";
    if (part->how == PROGRAM_EXITED)
        return arena_format(strings, "exit %u", part->code);
    if (part->how == PROGRAM_KILLED)
        return arena_format(strings, "SIG%s", sigabbrev_np((int)part->code) ?: "RT");
    return part->how == PROGRAM_RAN_ON ? "ran on" : "ended";
}

static struct value cell(const struct table *table, size_t index, int field)
{
    struct rows *rows = table->data;
    const struct row *row = &rows->list.items[index];
    const struct profile_part *part = row->part;
    switch (field) {
    case FIELD_RANK:
        return count_value(row->rank);
    case FIELD_HOST:
        return text_or_unknown(profile_text(table->view->profile, row->host));
    case FIELD_START:
        return part ? time_value(part->start_time) : UNKNOWN_VALUE;
    case FIELD_ELAPSED:
        return part ? time_value(part->end_time - part->start_time) : UNKNOWN_VALUE;
    case FIELD_CPU_TIME:
        return time_value(row->cpu_time);
    case FIELD_MPI_TIME:
        return time_value(row->uses[USE_MPI_WAIT] + row->uses[USE_MPI_OTHER]);
    case FIELD_THREADS:
        return count_value(row->work.threads);
    case FIELD_THREAD_IMBALANCE:
        return time_value(thread_imbalance(&row->work));
    case FIELD_END:
        return part ? text_value(story_of(&rows->strings, part)) : UNKNOWN_VALUE;
    default:
        return time_value(row->uses[field - FIELD_USE]);
    }
}

static struct row *row_of(struct rows *rows, uint32_t rank)
{
    size_t before = vector_count_up_to(&rows->list, rank, rank);
    return before && rows->list.items[before - 1].rank == rank ? &rows->list.items[before - 1]
                                                               : nullptr;
}

static void add_rows(struct rows *rows, const struct view *view)
{
    AUTO_VECTOR u32_vector ranks = shown_ranks(view);
    vector_for (rank, &ranks)
        vector_push(&rows->list, {.rank = *rank});
    struct row *row;
    vector_for (process, &view->profile->processes)
        if ((row = row_of(rows, process->rank)))
            row->host = process->host;
    vector_for (part, &view->profile->parts)
        if ((row = row_of(rows, part->rank)))
            row->part = part;
    AUTO_VECTOR struct rank_times times = sum_uses_by_rank(view);
    vector_for (each, &times) {
        if (!(row = row_of(rows, each->rank)))
            continue;
        row->uses[each->class] = each->time;
        row->cpu_time += each->time;
        if (each->class == USE_WORK)
            row->work = *each;
    }
}

struct error *build_ranks(struct table *table, const struct report_request *)
{
    TRY(check_has_ranks(table->view));
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    add_rows(rows, table->view);
    table->deinit_data = rows_deinit;
    table->row_count = rows->list.count;
    table->is_long = true;
    table->cell = cell;
    bool is_hybrid = false;
    vector_for (row, &rows->list) {
        is_hybrid |= row->work.threads > 1;
        table->rows_time += row->cpu_time;
    }
    unsigned if_hybrid = is_hybrid ? COLUMN_OPTIONAL : COLUMN_DETAIL;
    unsigned if_own = table->view->profile->parts.count ? COLUMN_OPTIONAL : COLUMN_DETAIL;
    const struct column columns[] = {
        {"Rank", FIELD_RANK, COLUMN_KEY},
        {"Host", FIELD_HOST, COLUMN_PROSE},
        {"Elapsed Time", FIELD_ELAPSED, if_own},
        {"CPU Time", FIELD_CPU_TIME, COLUMN_CPU_TIME | COLUMN_SELF_TIME},
        {"Work Time", FIELD_USE + USE_WORK, COLUMN_CPU_TIME},
        {"MPI Time", FIELD_MPI_TIME, COLUMN_CPU_TIME},
        {"MPI Busy Wait Time", FIELD_USE + USE_MPI_WAIT, COLUMN_CPU_TIME | COLUMN_OPTIONAL},
        {"Threading Time", FIELD_USE + USE_THREADING, COLUMN_CPU_TIME | if_hybrid},
        {"Unsampled Time", FIELD_USE + USE_UNSAMPLED, COLUMN_CPU_TIME | COLUMN_OPTIONAL},
        {"Threads", FIELD_THREADS, if_hybrid},
        {"Thread Imbalance", FIELD_THREAD_IMBALANCE, COLUMN_CPU_TIME | if_hybrid},
        {"Start Time", FIELD_START, COLUMN_DETAIL},
        {"End", FIELD_END, COLUMN_PROSE | if_own},
    };
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add_column(table, columns[i].title, columns[i].field, columns[i].flags);
    return nullptr;
}
