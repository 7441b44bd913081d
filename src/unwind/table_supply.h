/* Where a collection gets the unwind tables that binaries lack, and whom it tells when it cannot.
 */
#pragma once

#include "unwind/table_pack.h"

struct table_supply {
    const char *path; /* of a pack, or null */
    struct mapped_file pack;
    void (*notify)(const char *message);
    size_t lacks;
};

[[nodiscard]] struct error *table_supply_init(struct table_supply *supply, const char *path,
                                              void (*notify)(const char *message));
void table_supply_deinit(struct table_supply *supply);
/* So that a bad file is refused before there is a result. */
[[nodiscard]] struct error *table_supply_check(const char *path);

void table_supply_report_lack(struct table_supply *supply, const struct elf_file *file);
