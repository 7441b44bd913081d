#include "collect/moved_text.h"

#include <sys/uio.h>

#include "base/clock.h"
#include "collect/modules.h"

#define CHECKS 8
#define CHECK_PERIOD (10 * MILLISECOND)
#define COMPARED_SIZE (4 * KIB)

void moved_text_insert(struct process *process, struct mapping mapping)
{
    AUTO_VECTOR struct address_space covered = {};
    vector_for (old, &process->space) {
        struct mapping piece = mapping;
        piece.runtime_start = MAX(old->runtime_start, mapping.runtime_start);
        piece.runtime_end = MIN(old->runtime_end, mapping.runtime_end);
        piece.replaced = old->module->file ? old->module : old->replaced;
        piece.replaced_bias = old->module->file ? old->bias : old->replaced_bias;
        if (piece.replaced && piece.runtime_start < piece.runtime_end)
            vector_push(&covered, piece);
    }
    address_space_insert(&process->space, mapping);
    vector_for (piece, &covered) {
        address_space_insert(&process->space, *piece);
        process->moved_text_checks = CHECKS;
        process->next_moved_text_check = 0;
    }
}

static bool is_same_as_file(const struct mapping *mapping, uint32_t tid, uint64_t runtime_address)
{
    uint8_t actual[COMPARED_SIZE];
    struct bytes expected =
        elf_file_bytes_at(mapping->replaced->file, runtime_address - mapping->replaced_bias);
    size_t size = MIN(expected.size, sizeof actual);
    struct iovec local = {actual, size},
                 remote = {(void *)runtime_address, size}; // NOLINT(performance-no-int-to-ptr)
    return size && process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0) == (ssize_t)size &&
           memcmp(actual, expected.data, size) == 0;
}

void moved_text_check(struct process *process, uint32_t tid)
{
    if (!process->moved_text_checks || clock_now() < process->next_moved_text_check)
        return;
    AUTO_VECTOR struct address_space restored = {};
    vector_for (mapping, &process->space) {
        for (uint64_t at = mapping->runtime_start; mapping->replaced && at < mapping->runtime_end;
             at += COMPARED_SIZE) {
            if (!is_same_as_file(mapping, tid, at))
                continue;
            if (restored.count && vector_last(&restored).runtime_end == at &&
                vector_last(&restored).module == mapping->replaced)
                vector_last(&restored).runtime_end += COMPARED_SIZE;
            else
                vector_push(&restored, {at, at + COMPARED_SIZE, mapping->replaced_bias,
                                        mapping->replaced, nullptr, 0});
        }
    }
    vector_for (mapping, &restored)
        address_space_insert(&process->space, *mapping);
    process->next_moved_text_check =
        clock_now() + (CHECK_PERIOD << (CHECKS - process->moved_text_checks--));
}
