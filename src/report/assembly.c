#include "report/listing.h"

struct assembly {
    struct listing *listing;
    const struct architecture *architecture;
    struct map name_by_start; /* the module's functions */
    const char **paths;       /* by the code's files; null until needed */
    /* The source of the function, by which its inlined copies are known. */
    uint32_t own_file;
    struct line_span own_lines;
};

static uint64_t address_of(const struct view *view, const struct view_frame *frame)
{
    return view->profile->locations.items[frame->location].address;
}

/* By pieces, since a function may have clones and a cold part. */
static void index_names(struct assembly *work, uint32_t module)
{
    const struct profile *profile = work->listing->view->profile;
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        uint32_t function = function_at_depth(profile, i, 0);
        const struct code_piece *piece =
            module_code_piece_at(work->listing->code, profile->locations.items[i].address);
        if (piece && profile->functions.items[function].module == module)
            *map_slot(&work->name_by_start, piece->start) = function;
    }
}

static const char *text_of(struct assembly *work, const struct code_piece *own,
                           const struct instruction *instruction)
{
    struct listing *listing = work->listing;
    AUTO_BUFFER struct buffer text = {};
    work->architecture->write(&text, instruction);
    const struct code_piece *piece = instruction->target && instruction->flow != FLOW_TABLE_JUMP
                                         ? module_code_piece_at(listing->code, instruction->target)
                                         : nullptr;
    uint32_t function = piece ? map_get(&work->name_by_start, piece->start) : NONE;
    if (function != NONE && (piece != own || instruction->flow == FLOW_CALL))
        buffer_format(&text,
                      instruction->target == piece->start &&
                              (instruction->flow == FLOW_CALL || function != listing->function)
                          ? " <%s>"
                          : " <in %s>",
                      listing->view->functions.items[function].label);
    return arena_string(&listing->strings, buffer_as_string(&text));
}

static void add_row(struct assembly *work, const struct code_piece *piece,
                    const struct instruction *instruction, struct code_row source)
{
    struct listing *listing = work->listing;
    if (!work->paths[source.file])
        work->paths[source.file] =
            listing_printable(listing, interned(&listing->code->files, source.file));
    vector_push(&listing->rows, {instruction->address, source.line, work->paths[source.file],
                                 .text = text_of(work, piece, instruction)});
}

/* Of a piece that the function is only inlined in, just its own instructions are shown. */
static void add_piece(struct assembly *work, const struct code_piece *piece)
{
    struct listing *listing = work->listing;
    const struct view *view = listing->view;
    AUTO_VECTOR struct instructions instructions = {};
    instructions_add_piece(&instructions, work->architecture, piece);
    AUTO_FREE uint32_t *rows = allocate_indexes(instructions.count);
    vector_for (frame, &listing->frames) {
        uint32_t index = instructions_find(&instructions, address_of(view, *frame));
        if (index != NONE)
            rows[index] = 0;
    }
    bool is_own = map_get(&work->name_by_start, piece->start) == listing->function ||
                  view_loop(view, listing->function);
    for (size_t i = 0; i < instructions.count; i++) {
        const struct code_row *found = code_piece_row_at(piece, instructions.items[i].address);
        struct code_row source = found ? *found : (struct code_row){};
        bool has_own_line = source.line && source.file == work->own_file &&
                            source.line >= work->own_lines.first &&
                            source.line <= work->own_lines.last;
        if (!is_own && !has_own_line && rows[i] == NONE)
            continue;
        rows[i] = (uint32_t)listing->rows.count;
        add_row(work, piece, &instructions.items[i], source);
    }
    vector_for (frame, &listing->frames) {
        uint32_t index = instructions_find(&instructions, address_of(view, *frame));
        if (index != NONE)
            listing->row_of_frame[*frame - view->frames.items] = rows[index];
    }
}

/* So that the rows add up even where the result lacks some of the code. */
static void add_addresses_without_code(struct listing *listing)
{
    const struct view *view = listing->view;
    vector_for (frame, &listing->frames) {
        uint32_t *row = &listing->row_of_frame[*frame - view->frames.items];
        text_id path = view->profile->files.items[(*frame)->file].path;
        if (*row == NONE)
            *row = vector_push(&listing->rows, {address_of(view, *frame), (*frame)->line,
                                                .path = profile_text(view->profile, path)});
    }
}

struct error *build_assembly(struct table *table, const struct report_request *request)
{
    TRY(listing_start(table, request));
    struct listing *listing = table->data;
    const struct view_function *function = &table->view->functions.items[listing->function];
    AUTO_FREE const char **paths = allocate(listing->code->stamps.count, sizeof *paths);
    struct assembly work = {listing, .paths = paths,
                            .own_file = listing_code_file(listing, function->file),
                            .own_lines = listing_span(listing, function->file)};
    struct error *error =
        find_architecture(listing->code,
                          function_value(table->view, listing->function, KEY_MODULE).text,
                          &work.architecture)
            ?: work.architecture->load_disassembler();
    if (error)
        vector_push(&table->warnings, string_copy(error->message));
    if (!failed(error)) {
        index_names(&work, function->module);
        vector_for (piece, &listing->pieces)
            add_piece(&work, *piece);
        map_deinit(&work.name_by_start);
    }
    add_addresses_without_code(listing);

    table_add_column(table, "Address", KEY_ADDRESS, COLUMN_KEY);
    table_add_column(table, "Source Line", KEY_SOURCE_LINE, 0);
    table_add_column(table, "Assembly", LISTING_TEXT, COLUMN_KEY | COLUMN_PROSE);
    listing_add_times(table);
    return nullptr;
}
