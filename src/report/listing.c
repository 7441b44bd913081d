#include "report/listing.h"

#include "base/sort.h"
#include "base/text.h"

/* Code that is further than this from the function's known lines was inlined from elsewhere. */
#define LONGEST_GAP 60

static struct value cell(const struct table *table, size_t index, int field)
{
    const struct listing_row *row = &((const struct listing *)table->data)->rows.items[index];
    switch (field) {
    case KEY_ADDRESS:
        return address_or_unknown(row->address);
    case KEY_SOURCE_LINE:
        return count_or_unknown(row->line);
    case KEY_SOURCE_FILE:
        return text_or_unknown(path_name(row->path));
    case KEY_SOURCE_PATH:
        return text_or_unknown(row->path);
    case LISTING_TEXT:
        return row->text ? text_value(row->text) : UNKNOWN_VALUE;
    case LISTING_STATUS:
        return text_value(row->status);
    default: {
        uint64_t time = field == LISTING_TOTAL ? row->total_time : row->time;
        /* A page of zeros would hide the rows that have time. */
        if (table->is_for_reading && !time)
            return BLANK_VALUE;
        return time_cell(table, time, field == LISTING_TOTAL ? FIELD_TIME : field);
    }
    }
}

static void listing_deinit(void *data)
{
    struct listing *listing = data;
    stored_code_deinit(&listing->store);
    vector_deinit(&listing->frames);
    vector_deinit(&listing->pieces);
    vector_deinit(&listing->rows);
    free(listing->row_of_frame);
    arena_deinit(&listing->strings);
}

struct error *listing_start(struct table *table, const struct report_request *request)
{
    struct listing *listing = table->data = allocate(1, sizeof *listing);
    const struct view *view = listing->view = table->view;
    table->deinit_data = listing_deinit;
    table->cell = cell;
    TRY(choose_function(view, request->source_object, &listing->function));
    TRY(stored_code_load(&listing->store, view->profile->result));
    listing->code = code_of_module(&listing->store, view->profile,
                                   view->functions.items[listing->function].module);
    listing->row_of_frame = allocate_indexes(view->frames.count);
    AUTO_VECTOR u64_vector addresses = {};
    vector_for (frame, &view->frames) {
        if (frame->function != listing->function)
            continue;
        vector_push(&listing->frames, frame);
        vector_push(&addresses, view->profile->locations.items[frame->location].address);
    }
    listing->pieces = pieces_holding(listing->code, &addresses);
    return nullptr;
}

/* In a recursion, only a row's outermost call adds to its total. */
static void sum_times(struct listing *listing)
{
    const struct view *view = listing->view;
    AUTO_FREE uint64_t *totals = view_total_times(view);
    AUTO_FREE uint32_t *listed_above = allocate_indexes(view->stacks.count);
    const struct view_stack *stacks = view->stacks.items;
    for (size_t i = 0; i < view->stacks.count; i++) {
        uint32_t above = stacks[i].parent, row = listing->row_of_frame[stacks[i].frame];
        if (above != NONE && listing->row_of_frame[stacks[above].frame] == NONE)
            above = listed_above[above];
        listed_above[i] = above;
        if (row == NONE)
            continue;
        while (above != NONE && listing->row_of_frame[stacks[above].frame] != row)
            above = listed_above[above];
        listing->rows.items[row].time += view->self_times[i];
        listing->rows.items[row].total_time += above == NONE ? totals[i] : 0;
    }
}

void listing_add_times(struct table *table)
{
    struct listing *listing = table->data;
    sum_times(listing);
    table->row_count = listing->rows.count;
    bool has_several_files = false;
    const char *path = nullptr;
    vector_for (row, &listing->rows) {
        table->rows_time += row->time;
        has_several_files |= path && *row->path && !equal(path, row->path);
        path = *row->path ? row->path : path;
    }
    table_add_column(table, "CPU Time", FIELD_TIME, COLUMN_CPU_TIME | COLUMN_SELF_TIME);
    table_add_column(table, "Total Time", LISTING_TOTAL, COLUMN_CPU_TIME);
    table_add_column(table, "Source File", KEY_SOURCE_FILE, has_several_files ? 0 : COLUMN_DETAIL);
    table_add_column(table, "Source File Path", KEY_SOURCE_PATH, COLUMN_DETAIL);
    table_add_column(table, "% of CPU Time(%)", FIELD_SHARE, COLUMN_DETAIL);
    add_range_columns(table);
}

const char *listing_printable(struct listing *listing, const char *text)
{
    AUTO_BUFFER struct buffer printable = {};
    text_make_printable(&printable, text);
    return arena_string(&listing->strings, buffer_as_string(&printable));
}

uint32_t listing_code_file(const struct listing *listing, uint32_t file)
{
    for (uint32_t i = 0; i < listing->code->stamps.count; i++)
        if (is_path_of(listing->view->profile, file, interned(&listing->code->files, i)))
            return i;
    return 0;
}

static void widen(struct line_span *span, uint32_t line)
{
    if (line && (!span->first || line < span->first))
        span->first = line;
    span->last = MAX(span->last, line);
}

/* Debug information has no last line. The code's lines give it, short of the next function. */
struct line_span listing_span(const struct listing *listing, uint32_t file)
{
    const struct view *view = listing->view;
    const struct view_function *function = &view->functions.items[listing->function];
    struct line_span span = {};
    vector_for (frame, &listing->frames)
        widen(&span, (*frame)->file == file ? (*frame)->line : 0);
    widen(&span, function->file == file ? function->line : 0);
    if (function->file != file || view_loop(view, listing->function))
        return span;

    uint32_t next = NONE, code_file = listing_code_file(listing, file);
    vector_for (other, &view->profile->functions)
        if (other->file == file && other->line > span.last)
            next = MIN(next, other->line);
    AUTO_VECTOR u64_vector lines = {};
    vector_for (piece, &listing->pieces)
        vector_for (row, &(*piece)->rows)
            if (row->file == code_file && row->line > span.last && row->line < next)
                vector_push(&lines, row->line);
    vector_sort_by_leading_key(&lines);
    vector_for (line, &lines)
        if (*line - span.last <= LONGEST_GAP)
            widen(&span, (uint32_t)*line);
    return span;
}
