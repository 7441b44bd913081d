#include "query/result_code.h"

#include "base/sort.h"
#include "base/text.h"

struct module_code *code_of_module(struct stored_code *store, const struct profile *profile,
                                   uint32_t module)
{
    return stored_code_for(store, profile_text(profile, profile->modules.items[module].key));
}

struct error *find_architecture(const struct module_code *code, const char *module_name,
                                const struct architecture **architecture)
{
    vector_for (piece, &code->pieces)
        if (piece->bytes.count)
            return (*architecture = architecture_of(code))
                       ? nullptr
                       : error_new(
                             "%s is not x86-64 code, nor AArch64 (its ELF machine is %u), so its "
                             "assembly and loops cannot be shown.",
                             module_name, code->machine);
    return error_new("the result holds no code of %s, so its assembly and loops cannot be shown.\n"
                     "If it has a binary, give that one's folder: dwell finalize --search-dir DIR",
                     module_name);
}

bool is_path_of(const struct profile *profile, uint32_t file, const char *stored_path)
{
    const char *shown = profile_text(profile, profile->files.items[file].path);
    if (!strchr(shown, '\\')) /* nothing in it was escaped */
        return equal(shown, stored_path);
    AUTO_BUFFER struct buffer printable = {};
    text_make_printable(&printable, stored_path);
    return equal(shown, buffer_as_string(&printable));
}

uint32_t function_at_depth(const struct profile *profile, uint32_t location, size_t depth)
{
    const struct profile_frame *frames = profile->frames.items;
    uint32_t id = profile->locations.items[location].frame;
    size_t own_depth = 0;
    for (uint32_t host = frames[id].host; host != NONE; host = frames[host].host)
        own_depth++;
    for (; own_depth > depth; own_depth--)
        id = frames[id].host;
    return frames[id].function;
}

piece_list pieces_holding(const struct module_code *code, u64_vector *addresses)
{
    piece_list pieces = {};
    vector_sort_by_leading_key(addresses);
    vector_for (address, addresses) {
        const struct code_piece *piece = module_code_piece_at(code, *address);
        if (piece && (!pieces.count || vector_last(&pieces) != piece))
            vector_push(&pieces, piece);
    }
    return pieces;
}
