/*
 * Unwind tables by build ID, for a target whose binaries were stripped of theirs.
 * docs/embedded.md has the layout.
 */
#pragma once

#include "base/intern.h"
#include "binary/elf_file.h"

/* A zeroed pack is empty. */
struct table_pack {
    bool wants_only_debug_frames; /* leave out .eh_frame, which strip keeps */
    struct buffer contents;       /* the file */
    struct intern_table identities;
    struct intern_table packed; /* each a build ID and a section's name */
    size_t unidentified_count;  /* of files that have tables and no build ID */
};

/* Takes a binary, a debug file, or a folder with all in it. Files of other kinds are passed over.
 */
[[nodiscard]] struct error *table_pack_add(struct table_pack *pack, const char *path);
void table_pack_deinit(struct table_pack *pack);

bool is_table_pack(struct bytes contents);
/* Whether all of it is there. */
bool table_pack_is_whole(struct bytes contents);

typedef VECTOR(struct elf_file *) elf_file_list;
/* Appends files that hold only tables. They refer to the contents, and the caller destroys them. */
void table_pack_find(struct bytes contents, const char *build_id, elf_file_list *found);
