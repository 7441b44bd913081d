/*
 * A DWARF line table, versions 2 to 5.
 *
 * libdw's reader is not used: it hides the files' checksums, mixes the rows of discarded code in
 * with the rest, and decodes and sorts the whole program just to name one file.
 */
#pragma once

#include "binary/debug_sections.h"

struct line_file {
    const char *name;
    uint64_t folder;
    const uint8_t *md5; /* 16 bytes, or null */
};

struct line_row {
    uint64_t address;
    uint32_t file, line;
};

/* Rows in order of address. The last is the end, and no row. */
struct line_sequence {
    uint64_t start;
    size_t first_row, row_count;
};

struct line_table {
    const char *build_folder;
    VECTOR(const char *) folders;
    VECTOR(struct line_file) files; /* by the numbers that DWARF uses */
    VECTOR(struct line_row) rows;
    VECTOR(struct line_sequence) sequences;

    struct bytes program, operand_counts;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
};

struct line_rows {
    const struct line_row *items;
    size_t count;
};

/* Reads the files only. A damaged table has none. */
void line_table_init(struct line_table *table, const struct debug_sections *sections,
                     uint64_t offset, const char *build_folder);
void line_table_decode_rows(struct line_table *table);
void line_table_drop_rows(struct line_table *table);
void line_table_deinit(struct line_table *table);

/* null for a number that is no file. */
char *line_table_path(const struct line_table *table, uint64_t file);
/* The row that holds at the address, and those after it in its sequence; or none. */
struct line_rows line_table_rows_from(const struct line_table *table, uint64_t address);
