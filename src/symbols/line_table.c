#include "symbols/line_table.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/sort.h"
#include "base/text.h"

#define MD5_SIZE 16

struct header_reader {
    struct cursor in;
    const struct debug_sections *sections;
    size_t offset_size;
};

static const char *string_in(struct header_reader *reader, enum debug_section section)
{
    uint64_t offset = cursor_fixed(&reader->in, reader->offset_size);
    struct cursor strings = cursor_at(reader->sections->contents[section], offset);
    return cursor_string(&strings);
}

static void read_field(struct header_reader *reader, uint64_t content, uint64_t form,
                       struct line_file *entry)
{
    struct cursor *in = &reader->in;
    struct line_file value = {.name = ""};
    if (form == DW_FORM_string)
        value.name = cursor_string(in);
    else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
        value.name = string_in(reader, form == DW_FORM_strp ? DEBUG_STR : DEBUG_LINE_STR);
    else if (form == DW_FORM_udata)
        value.folder = cursor_varint(in);
    else if (form == DW_FORM_data1 || form == DW_FORM_data2)
        value.folder = cursor_fixed(in, form == DW_FORM_data1 ? 1 : 2);
    else if (form == DW_FORM_data4 || form == DW_FORM_data8)
        value.folder = cursor_fixed(in, form == DW_FORM_data4 ? 4 : 8);
    else if (form == DW_FORM_data16)
        value.md5 = cursor_take(in, MD5_SIZE).data;
    else if (form == DW_FORM_block)
        cursor_block(in);
    else
        cursor_fail(in);

    if (content == DW_LNCT_path)
        entry->name = value.name;
    else if (content == DW_LNCT_directory_index)
        entry->folder = value.folder;
    else if (content == DW_LNCT_MD5)
        entry->md5 = value.md5;
}

/* Version 5 describes the fields of its entries, then gives them. */
static void read_described_entries(struct header_reader *reader, struct line_table *table,
                                   bool are_folders)
{
    struct cursor *in = &reader->in;
    uint8_t field_count = cursor_u8(in);
    struct cursor description = *in;
    for (unsigned i = 0; i < 2u * field_count; i++)
        cursor_varint(in);
    for (uint64_t left = cursor_varint(in); left && field_count && !in->overrun; left--) {
        struct line_file entry = {.name = ""};
        struct cursor fields = description;
        for (unsigned i = 0; i < field_count; i++) {
            uint64_t content = cursor_varint(&fields);
            read_field(reader, content, cursor_varint(&fields), &entry);
        }
        if (are_folders)
            vector_push(&table->folders, entry.name);
        else
            vector_push(&table->files, entry);
    }
}

/* Before version 5, both lists count from one. */
static void read_listed_entries(struct cursor *in, struct line_table *table)
{
    vector_push(&table->folders, table->build_folder);
    for (const char *folder; *(folder = cursor_string(in));)
        vector_push(&table->folders, folder);
    vector_push(&table->files, {.name = ""});
    for (const char *name; *(name = cursor_string(in));) {
        vector_push(&table->files, {name, cursor_varint(in), nullptr});
        cursor_varint(in); /* the date */
        cursor_varint(in); /* the size */
    }
}

void line_table_init(struct line_table *table, const struct debug_sections *sections,
                     uint64_t offset, const char *build_folder)
{
    *table = (struct line_table){.build_folder = build_folder ? build_folder : ""};
    struct cursor section = cursor_at(sections->contents[DEBUG_LINE], offset);
    struct header_reader reader = {.sections = sections, .offset_size = 4};
    uint64_t length = cursor_u32(&section);
    if (length == UINT32_MAX) {
        reader.offset_size = 8;
        length = cursor_u64(&section);
    }
    struct cursor unit = cursor_over(cursor_take(&section, length));
    unsigned version = cursor_u16(&unit);
    cursor_take(&unit, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
    reader.in = cursor_over(cursor_take(&unit, cursor_fixed(&unit, reader.offset_size)));

    struct cursor *in = &reader.in;
    table->instruction_size = cursor_u8(in);
    cursor_take(in, version >= 4 ? 2 : 1); /* VLIW operations, and the default of is_stmt */
    table->line_base = (int8_t)cursor_u8(in);
    table->line_range = cursor_u8(in);
    table->opcode_base = cursor_u8(in);
    table->operand_counts = cursor_take(in, (uint64_t)table->opcode_base - 1);
    if (version >= 5) {
        read_described_entries(&reader, table, true);
        read_described_entries(&reader, table, false);
    } else {
        read_listed_entries(in, table);
    }
    if (in->overrun || version < 2 || version > 5 || !table->line_range)
        table->files.count = 0;
    else
        table->program = cursor_take(&unit, cursor_remaining(&unit));
}

static void end_sequence(struct line_table *table, size_t first_row)
{
    /* Linkers leave the rows of discarded code at address 0, or at the very top. */
    uint64_t start = table->rows.items[first_row].address;
    if (start && start < vector_last(&table->rows).address)
        vector_push(&table->sequences, {start, first_row, table->rows.count - first_row});
    else
        table->rows.count = first_row;
}

static void run_standard_opcode(const struct line_table *table, uint8_t opcode, struct cursor *in,
                                struct line_row *row)
{
    switch (opcode) {
    case DW_LNS_advance_pc:
        row->address += cursor_varint(in) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_signed_varint(in);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)cursor_varint(in);
        break;
    case DW_LNS_const_add_pc:
        row->address +=
            (uint64_t)(255 - table->opcode_base) / table->line_range * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_u16(in);
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts.data[opcode - 1]; i++)
            cursor_varint(in);
    }
}

void line_table_decode_rows(struct line_table *table)
{
    const struct line_row initial = {.file = 1, .line = 1};
    struct line_row row = initial;
    size_t first_row = 0;
    for (struct cursor in = cursor_over(table->program); cursor_remaining(&in);) {
        uint8_t opcode = cursor_u8(&in);
        bool emits = opcode == DW_LNS_copy, ends = false;
        if (opcode >= table->opcode_base) {
            unsigned step = opcode - table->opcode_base;
            row.address += (uint64_t)(step / table->line_range) * table->instruction_size;
            row.line += (uint32_t)(table->line_base + (int)(step % table->line_range));
            emits = true;
        } else if (opcode) {
            run_standard_opcode(table, opcode, &in, &row);
        } else {
            struct cursor extended = cursor_over(cursor_block(&in));
            uint8_t kind = cursor_u8(&extended);
            emits = ends = kind == DW_LNE_end_sequence;
            if (kind == DW_LNE_set_address)
                row.address = cursor_fixed(&extended, cursor_remaining(&extended));
        }
        /* Of several rows at one address, the last is the instruction's. */
        if (emits && table->rows.count > first_row &&
            vector_last(&table->rows).address == row.address)
            vector_last(&table->rows) = row;
        else if (emits)
            vector_push(&table->rows, row);
        if (ends) {
            end_sequence(table, first_row);
            first_row = table->rows.count;
            row = initial;
        }
    }
    vector_sort_by_leading_key(&table->sequences);
}

void line_table_drop_rows(struct line_table *table)
{
    vector_deinit(&table->rows);
    vector_deinit(&table->sequences);
}

void line_table_deinit(struct line_table *table)
{
    line_table_drop_rows(table);
    vector_deinit(&table->folders);
    vector_deinit(&table->files);
}

char *line_table_path(const struct line_table *table, uint64_t file)
{
    if (file >= table->files.count || !*table->files.items[file].name)
        return nullptr;
    const struct line_file *entry = &table->files.items[file];
    const char *folder =
        entry->folder < table->folders.count ? table->folders.items[entry->folder] : "";
    /* Folder 0 is the build folder itself. */
    AUTO_FREE char *base = path_join(entry->folder ? table->build_folder : "", folder);
    return path_join(base, entry->name);
}

struct line_rows line_table_rows_from(const struct line_table *table, uint64_t address)
{
    size_t before = vector_count_up_to(&table->sequences, start, address);
    if (!before)
        return (struct line_rows){};
    const struct line_sequence *sequence = &table->sequences.items[before - 1];
    struct line_rows rows = {table->rows.items + sequence->first_row, sequence->row_count};
    size_t passed = vector_count_up_to(&rows, address, address);
    if (!passed || passed == rows.count)
        return (struct line_rows){};
    return (struct line_rows){rows.items + passed - 1, rows.count - passed};
}
