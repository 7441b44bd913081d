#include "unwind/table_pack.h"

#include "base/cursor.h"
#include "base/text.h"
#include "binary/debug_sections.h"

#define MAGIC "DWELLUT1"
#define HEAD_SIZE (strlen(MAGIC) + sizeof(uint64_t))
#define ALIGNMENT sizeof(uint64_t)

struct table_section {
    const char *name;
    uint64_t address;
    struct bytes contents;
};

static void pad(struct buffer *out)
{
    buffer_repeat(out, 0, -out->count % ALIGNMENT);
}

/* libdw reads tables from nothing but an ELF file. */
static void write_elf(struct buffer *out, const struct elf_file *origin,
                      const struct table_section *sections, size_t count)
{
    AUTO_BUFFER struct buffer names = {};
    AUTO_VECTOR VECTOR(Elf64_Shdr) headers = {};
    vector_extend(out, sizeof(Elf64_Ehdr));
    vector_extend(&headers, 1);
    buffer_string(&names, "");
    for (const struct table_section *each = sections; each < sections + count; each++) {
        if (!each->contents.size)
            continue;
        vector_push(&headers, {(Elf64_Word)names.count, SHT_PROGBITS, .sh_addr = each->address,
                               .sh_offset = out->count, .sh_size = each->contents.size});
        buffer_string(&names, each->name);
        buffer_append(out, each->contents.data, each->contents.size);
        pad(out);
    }
    vector_push(&headers, {.sh_type = SHT_STRTAB, .sh_offset = out->count, .sh_size = names.count});
    buffer_append(out, names.items, names.count);
    pad(out);

    Elf64_Ehdr header = origin->header;
    header.e_phoff = header.e_phnum = 0;
    header.e_shoff = out->count;
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_shnum = (Elf64_Half)headers.count;
    header.e_shstrndx = header.e_shnum - 1;
    memcpy(out->items, &header, sizeof header);
    buffer_append(out, headers.items, headers.count * sizeof *headers.items);
}

static void add_block(struct buffer *out, const void *data, uint64_t size)
{
    buffer_append(out, &size, sizeof size);
    buffer_append(out, data, size);
    pad(out);
}

static struct bytes take_block(struct cursor *in)
{
    struct bytes block = cursor_take(in, cursor_u64(in));
    cursor_take(in, -block.size % ALIGNMENT);
    return block;
}

/* The last section is the table. One build's two tables may be in two files. */
static bool add_table(struct table_pack *pack, const struct elf_file *file,
                      const struct table_section *sections, size_t count)
{
    const struct table_section *table = &sections[count - 1];
    if (!table->contents.size || !file->build_id)
        return table->contents.size;
    AUTO_FREE char *key = string_format("%s%s", file->build_id, table->name);
    if (intern_has(&pack->packed, key))
        return true;
    intern_string(&pack->packed, key);
    intern_string(&pack->identities, file->build_id);

    struct buffer *out = &pack->contents;
    if (!out->count) {
        buffer_text(out, MAGIC);
        vector_extend(out, sizeof(uint64_t));
    }
    AUTO_BUFFER struct buffer image = {};
    write_elf(&image, file, sections, count);
    add_block(out, file->build_id, strlen(file->build_id));
    add_block(out, image.items, image.count);
    uint64_t size = out->count;
    memcpy(out->items + strlen(MAGIC), &size, sizeof size);
    return true;
}

static struct table_section loaded_section(const struct elf_file *file, const char *name)
{
    const struct elf_section *section = elf_file_section(file, name);
    return (struct table_section){name, section ? section->header.sh_addr : 0,
                                  elf_section_bytes(file, section)};
}

static void add_file(struct table_pack *pack, const struct elf_file *file)
{
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64 || file->header.e_type == ET_REL)
        return;
    CLEANUP(debug_sections_deinit) struct debug_sections debug;
    debug_sections_init(&debug, file, DEBUG_SECTIONS_FOR_UNWINDING);
    struct table_section debug_frame = {".debug_frame", 0, debug.contents[DEBUG_FRAME]};
    struct table_section eh_frame[] = {loaded_section(file, ".eh_frame_hdr"),
                                       loaded_section(file, ".eh_frame")};
    bool has_tables = add_table(pack, file, &debug_frame, 1);
    if (!pack->wants_only_debug_frames)
        has_tables |= add_table(pack, file, eh_frame, COUNT_OF(eh_frame));
    pack->unidentified_count += has_tables && !file->build_id;
}

static void add_all(struct table_pack *pack, const char *path)
{
    CLEANUP(elf_file_destroy_at) struct elf_file *file = nullptr;
    if (!failed(elf_file_open(path, &file)))
        add_file(pack, file);
    CLEANUP(string_vector_deinit) string_vector names = folder_list(path);
    vector_for (name, &names) {
        AUTO_FREE char *inner = path_within(path, *name);
        struct stat status;
        /* A sysroot's links lead to files that are in it anyway, or out of it. */
        if (lstat(inner, &status) == 0 && !S_ISLNK(status.st_mode))
            add_all(pack, inner);
    }
}

struct error *table_pack_add(struct table_pack *pack, const char *path)
{
    if (access(path, R_OK) != 0)
        return error_from_errno("cannot read %s", path);
    add_all(pack, path);
    return nullptr;
}

void table_pack_deinit(struct table_pack *pack)
{
    vector_deinit(&pack->contents);
    intern_table_deinit(&pack->identities);
    intern_table_deinit(&pack->packed);
}

bool is_table_pack(struct bytes contents)
{
    return contents.size >= HEAD_SIZE && memcmp(contents.data, MAGIC, strlen(MAGIC)) == 0;
}

bool table_pack_is_whole(struct bytes contents)
{
    struct cursor in = cursor_at(contents, strlen(MAGIC));
    bool has_its_size = cursor_u64(&in) == contents.size;
    while (cursor_remaining(&in))
        take_block(&in);
    return has_its_size && !in.overrun;
}

void table_pack_find(struct bytes contents, const char *build_id, elf_file_list *found)
{
    for (struct cursor in = cursor_at(contents, HEAD_SIZE); cursor_remaining(&in);) {
        struct bytes identity = take_block(&in), image = take_block(&in);
        struct elf_file *file;
        if (!in.overrun && identity.size == strlen(build_id) &&
            memcmp(identity.data, build_id, identity.size) == 0 &&
            !failed(elf_file_over(build_id, image, &file)))
            vector_push(found, file);
    }
}
