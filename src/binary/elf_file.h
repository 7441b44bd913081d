/* An ELF file: its identity, segments and sections. One thread may use it at a time. */
#pragma once

#include <gelf.h>

#include "base/file.h"

/* A loadable segment. "Address" always means the address in the file, as objdump shows it. */
struct segment {
    uint64_t address, file_offset, file_size;
    bool executable;
};

struct elf_section {
    const char *name;
    Elf_Scn *handle;
    GElf_Shdr header;
};

struct elf_file {
    char *path;
    struct bytes image;
    struct mapped_file mapping; /* empty for an image in memory */
    struct buffer own_image;
    Elf *elf;
    GElf_Ehdr header;
    VECTOR(struct segment) segments;
    VECTOR(struct elf_section) sections;
    char *build_id; /* hexadecimal, or null */
    char *content_identity;
};

[[nodiscard]] struct error *elf_file_open(const char *path, struct elf_file **out);
/* Works on a copy of the image. */
[[nodiscard]] struct error *elf_file_from_image(const char *name, struct bytes image,
                                                struct elf_file **out);
/* The image must outlive the file. */
[[nodiscard]] struct error *elf_file_over(const char *name, struct bytes image,
                                          struct elf_file **out);
void elf_file_destroy(struct elf_file *file);

static inline void elf_file_destroy_at(struct elf_file **file)
{
    elf_file_destroy(*file);
}

#define CONTENT_IDENTITY_PREFIX "content-"
/* What tells this build from every other: the build ID, or else a hash of the whole file. */
const char *elf_file_identity(struct elf_file *file);
/* The same code and data at the same addresses, as with a file and its stripped copy. */
bool elf_files_load_alike(const struct elf_file *a, const struct elf_file *b);

/* null if there is no such section, or it has no contents in this file. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
/* As stored, compressed or not. Empty for null. */
struct bytes elf_section_bytes(const struct elf_file *file, const struct elf_section *section);
/* The code section that holds the address, or null. */
const struct elf_section *elf_file_code_section_at(const struct elf_file *file, uint64_t address);

/* Finds the address of the code that a mapping shows at this file offset. */
bool elf_file_address_of(const struct elf_file *file, uint64_t file_offset, uint64_t size,
                         uint64_t *address);
/* The bytes from the address to the end of its segment; empty if it is in none. */
struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address);
/* False for a separate debug file. */
bool elf_file_has_code(const struct elf_file *file);
