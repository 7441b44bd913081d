#include "base/sort.h"
#include "base/text.h"
#include "report/listing.h"
#include "report/source_lines.h"
#include "symbols/sources.h"

static const char *const statuses[] = {
    [SOURCE_NOT_FOUND] = "not found",
    [SOURCE_CHANGED] = "changed",
    [SOURCE_UNVERIFIED] = "unverified",
    [SOURCE_MATCHES] = "matches",
};

/* null if all is well. */
static char *warning_about(struct listing *listing, const struct source_text *source,
                           const char *path)
{
    const char *found = source->path ? listing_printable(listing, source->path) : nullptr;
    switch (source->state) {
    case SOURCE_NOT_FOUND:
        return string_format("%s is not there, or has no checksum to vouch for it. Give the folder "
                             "that holds it: --source-search-dir DIR",
                             path);
    case SOURCE_CHANGED:
        return string_format("%s has changed since the build, and the times are for the lines as "
                             "they were. Give the folder that holds that version%s: "
                             "--source-search-dir DIR",
                             found,
                             source->file.bytes.size ? "" : ", or this one to see it anyway");
    case SOURCE_UNVERIFIED:
        return string_format("%s may not be what was compiled: the result has no checksum of it.",
                             found);
    default:
        return nullptr;
    }
}

static const char *text_of(struct listing *listing, struct bytes line, enum source_state state)
{
    AUTO_BUFFER struct buffer text = {};
    buffer_text(&text, state == SOURCE_CHANGED ? "[changed] " : "");
    format_source_line(&text, line);
    return arena_string(&listing->strings, buffer_as_string(&text));
}

/* The lines with samples, and those around them that there is text for; in order, with repeats. */
static u64_vector lines_to_show(const struct listing *listing, uint32_t file,
                                const source_lines *text)
{
    u64_vector lines = {};
    vector_for (frame, &listing->frames)
        if ((*frame)->file == file)
            vector_push(&lines, (*frame)->line);
    struct line_span span = listing_span(listing, file);
    for (size_t line = span.first; line && line <= text->count; line++) {
        if (line > span.last && !is_closing_line(text->items[line - 1]))
            break;
        vector_push(&lines, line);
    }
    vector_sort_by_leading_key(&lines);
    return lines;
}

static void add_file(struct table *table, struct search_plan *plan, uint32_t file)
{
    struct listing *listing = table->data;
    const struct profile *profile = table->view->profile;
    const char *path = profile_text(profile, profile->files.items[file].path);
    CLEANUP(source_text_deinit) struct source_text source;
    source_text_init(&source, plan, listing->code, listing_code_file(listing, file));
    AUTO_VECTOR source_lines text = split_source(source.file.bytes);
    AUTO_VECTOR u64_vector lines = lines_to_show(listing, file, &text);

    CLEANUP(map_deinit) struct map row_by_line = {};
    vector_for (line, &lines) {
        uint32_t *row = map_slot(&row_by_line, *line);
        if (*row != NONE)
            continue;
        *row =
            vector_push(&listing->rows,
                        {.line = (uint32_t)*line, .path = path, .status = statuses[source.state]});
        if (*line && *line <= text.count)
            vector_last(&listing->rows).text =
                text_of(listing, text.items[*line - 1], source.state);
    }
    vector_for (frame, &listing->frames)
        if ((*frame)->file == file)
            listing->row_of_frame[*frame - table->view->frames.items] =
                map_get(&row_by_line, (*frame)->line);
    char *warning = file && lines.count ? warning_about(listing, &source, path) : nullptr;
    if (warning)
        vector_push(&table->warnings, warning);
}

struct error *build_source(struct table *table, const struct report_request *request)
{
    TRY(listing_start(table, request));
    struct listing *listing = table->data;
    const struct view_function *function = &table->view->functions.items[listing->function];
    /* A body may include other files. */
    if (function->file)
        add_file(table, request->search_plan, function->file);
    bool has_lines = false;
    vector_for (frame, &listing->frames) {
        has_lines |= (*frame)->line != 0;
        if (listing->row_of_frame[*frame - table->view->frames.items] == NONE)
            add_file(table, request->search_plan, (*frame)->file);
    }
    if (!has_lines)
        vector_push(&table->warnings,
                    string_format("%s has no line information. Build it with -g, or give its debug "
                                  "file's folder with --search-dir DIR. For its assembly: "
                                  "--group-by address",
                                  function->label));
    table_add_column(table, "Source Line", KEY_SOURCE_LINE, COLUMN_KEY);
    table_add_column(table, "Source", LISTING_TEXT, COLUMN_KEY | COLUMN_PROSE);
    listing_add_times(table);
    table_add_column(table, "Source Status", LISTING_STATUS,
                     table->is_for_reading ? COLUMN_DETAIL : COLUMN_KEY);
    return nullptr;
}
