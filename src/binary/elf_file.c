#include "binary/elf_file.h"

#include "base/cursor.h"
#include "base/hash.h"
#include "base/text.h"

static void read_segments(struct elf_file *file)
{
    size_t count = 0;
    elf_getphdrnum(file->elf, &count);
    GElf_Phdr header;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &header); i++)
        if (header.p_type == PT_LOAD)
            vector_push(&file->segments,
                        {header.p_vaddr, header.p_offset, header.p_filesz, header.p_flags & PF_X});
}

static void read_sections(struct elf_file *file)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return;
    for (Elf_Scn *handle = nullptr; (handle = elf_nextscn(file->elf, handle));) {
        struct elf_section section = {.handle = handle};
        if (gelf_getshdr(handle, &section.header) &&
            (section.name = elf_strptr(file->elf, names, section.header.sh_name)))
            vector_push(&file->sections, section);
    }
}

static char *build_id_in(Elf_Data *notes)
{
    GElf_Nhdr note;
    for (size_t at = 0, name, value;
         notes && (at = gelf_getnote(notes, at, &note, &name, &value));) {
        const uint8_t *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz && note.n_namesz == sizeof "GNU" &&
            memcmp(bytes + name, "GNU", sizeof "GNU") == 0)
            return hex_encode((struct bytes){bytes + value, note.n_descsz});
    }
    return nullptr;
}

/* libdw's own function for this would link its whole tracker of processes into the collector. */
static void read_build_id(struct elf_file *file)
{
    vector_for (section, &file->sections)
        if (!file->build_id && section->header.sh_type == SHT_NOTE)
            file->build_id = build_id_in(elf_getdata(section->handle, nullptr));
    GElf_Phdr part;
    for (int i = 0; !file->sections.count && !file->build_id && gelf_getphdr(file->elf, i, &part);
         i++)
        if (part.p_type == PT_NOTE)
            file->build_id =
                build_id_in(elf_getdata_rawchunk(file->elf, (int64_t)part.p_offset, part.p_filesz,
                                                 part.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
}

__attribute__((constructor)) static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

/* Takes the file, and destroys it on failure. */
static struct error *parse(struct elf_file *file, const char *path, struct elf_file **out)
{
    file->path = string_copy(path);
    file->elf = elf_memory((char *)file->image.data, file->image.size);
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header) ||
        file->header.e_ident[EI_DATA] != ELFDATA2LSB) {
        elf_file_destroy(file);
        return error_new("%s is not a little-endian ELF file.", path);
    }
    read_segments(file);
    read_sections(file);
    read_build_id(file);
    *out = file;
    return nullptr;
}

struct error *elf_file_open(const char *path, struct elf_file **out)
{
    struct mapped_file mapping;
    TRY(mapped_file_init(&mapping, path));
    struct elf_file *file = allocate(1, sizeof *file);
    file->mapping = mapping;
    file->image = mapping.bytes;
    return parse(file, path, out);
}

struct error *elf_file_from_image(const char *name, struct bytes image, struct elf_file **out)
{
    struct elf_file *file = allocate(1, sizeof *file);
    buffer_append(&file->own_image, image.data, image.size);
    file->image = buffer_bytes(&file->own_image);
    return parse(file, name, out);
}

struct error *elf_file_over(const char *name, struct bytes image, struct elf_file **out)
{
    struct elf_file *file = allocate(1, sizeof *file);
    file->image = image;
    return parse(file, name, out);
}

void elf_file_destroy(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    mapped_file_deinit(&file->mapping);
    vector_deinit(&file->own_image);
    vector_deinit(&file->segments);
    vector_deinit(&file->sections);
    free(file->build_id);
    free(file->content_identity);
    free(file->path);
    free(file);
}

const char *elf_file_identity(struct elf_file *file)
{
    if (file->build_id)
        return file->build_id;
    if (!file->content_identity) {
        AUTO_FREE char *digits = file->mapping.bytes.size ? content_hash_of_mapping(file->image)
                                                          : content_hash(file->image);
        file->content_identity = string_format(CONTENT_IDENTITY_PREFIX "%s", digits);
    }
    return file->content_identity;
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    vector_for (section, &file->sections)
        if (section->header.sh_type != SHT_NOBITS && equal(section->name, name))
            return section;
    return nullptr;
}

struct bytes elf_section_bytes(const struct elf_file *file, const struct elf_section *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS)
        return (struct bytes){};
    struct cursor in = cursor_at(file->image, section->header.sh_offset);
    return cursor_take(&in, section->header.sh_size);
}

static bool has_loaded_sections_of(const struct elf_file *file, const struct elf_file *other)
{
    vector_for (wanted, &other->sections) {
        if (!(wanted->header.sh_flags & SHF_ALLOC) || wanted->header.sh_type == SHT_NOBITS)
            continue;
        const struct elf_section *own = elf_file_section(file, wanted->name);
        struct bytes ours = elf_section_bytes(file, own), theirs = elf_section_bytes(other, wanted);
        if (!own || own->header.sh_addr != wanted->header.sh_addr || ours.size != theirs.size ||
            (ours.size && memcmp(ours.data, theirs.data, ours.size) != 0))
            return false;
    }
    return true;
}

bool elf_files_load_alike(const struct elf_file *a, const struct elf_file *b)
{
    return elf_file_section(a, ".text") && has_loaded_sections_of(a, b) &&
           has_loaded_sections_of(b, a);
}

const struct elf_section *elf_file_code_section_at(const struct elf_file *file, uint64_t address)
{
    vector_for (section, &file->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) &&
            address - section->header.sh_addr < section->header.sh_size)
            return section;
    return nullptr;
}

bool elf_file_address_of(const struct elf_file *file, uint64_t file_offset, uint64_t size,
                         uint64_t *address)
{
    /* lld packs segments into shared file pages, so the executable one must win. */
    const struct segment *found = nullptr;
    vector_for (segment, &file->segments) {
        bool overlaps = file_offset < segment->file_offset + segment->file_size &&
                        segment->file_offset < file_offset + size;
        if (overlaps && (!found || (segment->executable && !found->executable)))
            found = segment;
    }
    if (found)
        *address = found->address + (file_offset - found->file_offset);
    return found;
}

struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
    vector_for (segment, &file->segments) {
        uint64_t into = address - segment->address;
        if (into < segment->file_size) {
            struct cursor in = cursor_at(file->image, segment->file_offset + into);
            return cursor_take(&in, segment->file_size - into);
        }
    }
    return (struct bytes){};
}

bool elf_file_has_code(const struct elf_file *file)
{
    vector_for (section, &file->sections)
        if (section->header.sh_flags & SHF_EXECINSTR)
            return section->header.sh_type != SHT_NOBITS;
    return !elf_file_section(file, ".debug_info");
}
