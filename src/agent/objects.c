#include "agent/objects.h"

#include <limits.h>
#include <link.h>
#include <string.h>

#include "agent/arch.h"
#include "agent/mailbox.h"

#define PAGE_MASK (4 * KIB - 1)

_Atomic bool objects_are_lost;

/* The loader's lock guards these. */
static uint64_t reported_changes;
static char program_path[PATH_MAX], working_folder[PATH_MAX];

/* With no room, it only measures. */
struct listing {
    uint8_t *out;
    size_t size, room, count;
};

static void append(struct listing *listing, const void *data, size_t size)
{
    if (listing->size + size <= listing->room)
        copy_bytes(listing->out + listing->size, (uint64_t)data, size);
    listing->size += size;
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) & ~(unit - 1);
}

static struct bytes build_id_in(const uint8_t *notes, size_t size, size_t alignment)
{
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        size_t start = round_up(at + sizeof *note + note->n_namesz, alignment);
        if (start + note->n_descsz <= size && note->n_type == NT_GNU_BUILD_ID &&
            note->n_namesz == sizeof "GNU" && memcmp(note + 1, "GNU", sizeof "GNU") == 0)
            return (struct bytes){notes + start, note->n_descsz};
        at = round_up(start + note->n_descsz, alignment);
    }
    return (struct bytes){};
}

static bool is_loaded(const struct dl_phdr_info *object, const Elf64_Phdr *part)
{
    for (const Elf64_Phdr *load = object->dlpi_phdr; load < object->dlpi_phdr + object->dlpi_phnum;
         load++)
        if (load->p_type == PT_LOAD && (load->p_flags & PF_R) && part->p_vaddr >= load->p_vaddr &&
            part->p_vaddr + part->p_filesz <= load->p_vaddr + load->p_filesz)
            return true;
    return false;
}

static int list_object(struct dl_phdr_info *object, [[maybe_unused]] size_t size, void *listing)
{
    const Elf64_Phdr *first = object->dlpi_phdr, *end = first + object->dlpi_phnum;
    struct bytes build_id = {};
    for (const Elf64_Phdr *part = first; part < end && !build_id.size; part++)
        if (part->p_type == PT_NOTE && is_loaded(object, part))
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            build_id = build_id_in((const uint8_t *)(object->dlpi_addr + part->p_vaddr),
                                   part->p_filesz, part->p_align == 8 ? 8 : 4);
    /* musl and an old glibc give the vDSO no name either. */
    bool is_first = !((struct listing *)listing)->count++;
    const char *name = *object->dlpi_name ? object->dlpi_name
                       : is_first         ? program_path
                                          : "linux-vdso.so.1";
    for (const Elf64_Phdr *part = first; part < end; part++) {
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_X))
            continue;
        uint64_t slack = part->p_vaddr & PAGE_MASK;
        struct wire_segment segment = {object->dlpi_addr + part->p_vaddr - slack,
                                       round_up(slack + part->p_memsz, PAGE_MASK + 1),
                                       part->p_offset - slack, build_id.size};
        append(listing, &segment, sizeof segment);
        append(listing, build_id.data, build_id.size);
        append(listing, name, strlen(name) + 1);
    }
    return 0;
}

static size_t list_all(struct listing listing)
{
    append(&listing, working_folder, strlen(working_folder) + 1);
    dl_iterate_phdr(list_object, &listing);
    return listing.size;
}

/* As a callback it holds the lock, which is recursive, so the list cannot change under it. */
static int report_if_changed(struct dl_phdr_info *object, [[maybe_unused]] size_t object_size,
                             void *)
{
    uint64_t changes = 1 + object->dlpi_adds + object->dlpi_subs; /* musl counts from 0 */
    if (changes == reported_changes && !objects_are_lost)
        return 1;
    if (!reported_changes)
        kernel_readlink("/proc/self/exe", program_path, sizeof program_path - 1);
    reported_changes = changes;
    if (KERNEL(SYS_getcwd, working_folder, sizeof working_folder) < 0)
        *working_folder = '\0';

    struct letter letter;
    size_t size = list_all((struct listing){});
    struct wire_message head = {
        .time = mailbox_time(), .kind = MESSAGE_OBJECTS, .size = (uint32_t)size, .task = own_ids()};
    if (!letter_begin(&letter, head, false)) {
        objects_are_lost = true;
        wire->lost_events++;
        return 1;
    }
    list_all((struct listing){.out = (uint8_t *)(letter.message + 1), .room = size});
    letter_send(&letter);
    objects_are_lost = false;
    return 1;
}

void objects_report(void)
{
    if ((agent_duties & DUTY_SAMPLE) && mailbox_is_open())
        dl_iterate_phdr(report_if_changed, nullptr);
}
