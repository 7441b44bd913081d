#include "symbols/resolve.h"

#include "base/clock.h"
#include "base/sort.h"
#include "symbols/dwarf_names.h"
#include "symbols/dwarf_scopes.h"

/* Larger "functions" are stretches of stripped code without unwind entries. */
#define LARGEST_STORED_PIECE (4 * MIB)

struct progress_share {
    const struct resolve_request *request;
    atomic_size_t reported;
};

/* DWARF's work includes the added branches, so it may count past the request's addresses. */
static void report_progress(void *context, size_t addresses)
{
    struct progress_share *share = context;
    size_t before = atomic_fetch_add(&share->reported, addresses);
    size_t left = subtract_or_zero(share->request->addresses.count, before);
    share->request->on_progress(share->request->progress_context, MIN(addresses, left));
}

static void add_piece(struct resolution *resolution, struct symbol_index *index, uint64_t address)
{
    struct resolved_piece piece = {.extent = symbol_index_extent(index, address)};
    uint64_t size = piece.extent.range.end - piece.extent.range.start;
    piece.code.start = piece.extent.range.start;
    piece.code.size =
        size <= LARGEST_STORED_PIECE && !piece.extent.is_unbounded ? (uint32_t)size : 0;
    if (index->files->binary) {
        struct bytes code = elf_file_bytes_at(index->files->binary, piece.code.start);
        buffer_append(&piece.code.bytes, code.data, MIN(code.size, piece.code.size));
    }
    vector_push(&resolution->pieces, piece);
}

/*
 * Every loop around a sampled address has a backward branch that spans it. Those branches are
 * resolved too: their lines and inlined calls later say which loop of the source it is.
 */
static void add_spanning_branches(const struct elf_file *binary, struct address_range range,
                                  u64_vector *addresses)
{
    AUTO_VECTOR struct address_ranges spans = {};
    find_backward_branches(binary, range, &spans);
    size_t sampled = addresses->count;
    vector_for (span, &spans) {
        size_t first = first_address_from(addresses->items, sampled, span->start);
        size_t own = first_address_from(addresses->items, sampled, span->end);
        if (first < own && (own == sampled || addresses->items[own] != span->end))
            vector_push(addresses, span->end);
    }
    vector_sort_by_leading_key(addresses);
}

static void find_pieces(struct resolution *resolution, struct symbol_index *index,
                        const u64_vector *addresses)
{
    const struct module_files *files = index->files;
    AUTO_VECTOR u64_vector inside = {};
    for (size_t next = 0; next < addresses->count;) {
        add_piece(resolution, index, addresses->items[next]);
        const struct resolved_piece *piece = &vector_last(&resolution->pieces);
        inside.count = 0;
        do
            vector_push(&inside, addresses->items[next++]);
        while (next < addresses->count && addresses->items[next] < piece->extent.range.end);
        if (files->debug && piece->code.bytes.count)
            add_spanning_branches(files->binary, piece->extent.range, &inside);
        vector_for (address, &inside) {
            vector_push(&resolution->addresses, *address);
            vector_push(&resolution->outcomes,
                        {.piece = (uint32_t)resolution->pieces.count - 1, .frame = NONE});
        }
    }
}

static void name_the_rest_from_symbols(struct resolution *resolution, struct symbol_index *index)
{
    AUTO_FREE uint32_t *functions = allocate_indexes(resolution->pieces.count);
    vector_for (outcome, &resolution->outcomes) {
        if (outcome->frame != NONE)
            continue;
        const struct function_extent *extent = &resolution->pieces.items[outcome->piece].extent;
        if (extent->is_unbounded) {
            outcome->source = NAMES_NONE;
            continue;
        }
        if (functions[outcome->piece] == NONE)
            functions[outcome->piece] = symbol_index_add_function(index, extent, resolution->names);

        outcome->frame = names_add_frame(
            resolution->names,
            (struct named_frame){functions[outcome->piece], outcome->file, outcome->line, NONE});
        bool has_name = extent->symbols.count || extent->is_plt;
        outcome->source = has_name ? MAX(outcome->source, NAMES_FROM_SYMBOLS) : NAMES_FROM_BOUNDS;
    }
}

/* Offsets can be turned into addresses only by the binary itself. */
static bool find_offset_shift(const struct resolve_request *request,
                              const struct module_files *files, uint64_t *shift)
{
    uint64_t first = request->addresses.items[0], address = first;
    if (request->has_file_offsets &&
        (!files->binary || !elf_file_address_of(files->binary, first, 1, &address)))
        return false;
    *shift = address - first;
    return true;
}

static void keep_outcomes(struct resolution *resolution, uint64_t shift)
{
    for (size_t i = 0; i < resolution->addresses.count; i++) {
        const struct resolved_address *outcome = &resolution->outcomes.items[i];
        names_set_address(resolution->names,
                          (struct named_address){resolution->addresses.items[i] - shift,
                                                 outcome->frame, outcome->source});
    }
    AUTO_VECTOR VECTOR(struct code_piece) pieces = {};
    vector_for (piece, &resolution->pieces)
        vector_push(&pieces, piece->code);
    module_code_add_pieces(resolution->code, pieces.items, pieces.count);
    resolution->names->address_shift = shift;
}

static void describe_files(const struct module_files *files, const struct symbol_index *index,
                           struct module_names *names, struct module_code *code)
{
    enum name_source source = files->debug
                                  ? (names->missing_part ? NAMES_FROM_LINES : NAMES_FROM_DWARF)
                              : files->symbols || index->mini_debug_info ? NAMES_FROM_SYMBOLS
                                                                         : NAMES_FROM_BOUNDS;
    names->best_source = MAX(names->best_source, source);
    if (names->best_source == NAMES_FROM_DWARF)
        names->missing_part = 0;
    if (files->binary)
        names->binary_path = names_add_string(names, files->binary->path);
    if (files->debug)
        names->debug_path = names_add_string(names, files->debug->path);
    const struct elf_file *first = files->binary ?: files->owned.items[0];
    uint64_t date = from_timespec(first->mapping.status.st_mtim);
    code->machine = first->header.e_machine;
    code->build_date = code->build_date ? MIN(code->build_date, date) : date;
}

static void resolve_with_files(const struct resolve_request *request, struct resolution *resolution,
                               const struct module_files *files)
{
    uint64_t shift;
    if (!files->owned.count || !find_offset_shift(request, files, &shift))
        return;
    AUTO_VECTOR u64_vector addresses = {};
    vector_for (address, &request->addresses)
        vector_push(&addresses, *address + shift);

    struct symbol_index index;
    symbol_index_init(&index, files, request->is_vdso);
    find_pieces(resolution, &index, &addresses);
    if (files->debug) {
        resolution->names->missing_part = 0;
        resolve_from_dwarf(resolution, files->debug);
    }
    name_the_rest_from_symbols(resolution, &index);
    keep_outcomes(resolution, shift);
    describe_files(files, &index, resolution->names, resolution->code);
    symbol_index_deinit(&index);
}

void resolve_module(const struct resolve_request *request, struct search_plan *plan,
                    struct module_names *names, struct module_code *code)
{
    struct progress_share share = {.request = request};
    struct resolution resolution = {
        .plan = plan,
        .module_path = request->path,
        .names = names,
        .code = code,
        .on_progress = report_progress,
        .progress_context = &share,
    };
    struct module_files files = {};
    names->notes.count = 0;
    if (*request->identity)
        locate_module_files(plan, (struct wanted_build){request->identity, request->path, false},
                            names, &files);
    resolve_with_files(request, &resolution, &files);
    /* An address with no name is marked as tried, so that reading does not try it again. */
    vector_for (address, &request->addresses)
        names_set_address(names, (struct named_address){*address, NONE, NAMES_NONE});
    report_progress(&share, request->addresses.count);

    module_files_deinit(&files);
    vector_deinit(&resolution.addresses);
    vector_deinit(&resolution.outcomes);
    vector_deinit(&resolution.pieces);
}
