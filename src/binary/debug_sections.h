/*
 * The DWARF sections of a file, ready for libdw.
 *
 * Left to itself, libdw inflates every section with zlib, one by one, for each handle. Here only
 * the wanted ones are inflated, in parallel and once, and any number of handles share them.
 */
#pragma once

#include <elfutils/libdw.h>

#include "binary/elf_file.h"

enum debug_section {
    DEBUG_INFO,
    DEBUG_LINE,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_LINE_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_CU_INDEX,
    DEBUG_FRAME,
    DEBUG_SECTION_COUNT,
};

/* Sets of sections, one bit each. */
#define DEBUG_SECTIONS_FOR_UNWINDING (1u << DEBUG_FRAME)
#define DEBUG_SECTIONS_FOR_NAMES (DEBUG_SECTIONS_FOR_UNWINDING - 1)

struct debug_sections {
    const struct elf_file *file; /* must outlive this */
    struct bytes contents[DEBUG_SECTION_COUNT];
    struct bytes inflated[DEBUG_SECTION_COUNT];
};

bool elf_file_has_debug_section(const struct elf_file *file, enum debug_section section);

/* A section that is absent or damaged is left empty. */
void debug_sections_init(struct debug_sections *sections, const struct elf_file *file,
                         unsigned wanted);
void debug_sections_deinit(struct debug_sections *sections);

/* A libdw handle, for one thread. The sections' contents must outlive it. */
struct dwarf_handle {
    Elf *elf;
    Dwarf *dwarf; /* null if libdw refused the sections */
};

void dwarf_handle_init(struct dwarf_handle *handle, const struct debug_sections *sections);
void dwarf_handle_deinit(struct dwarf_handle *handle);
