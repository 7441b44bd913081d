#include "unwind/table_supply.h"

#define HOW_TO_MAKE "dwell pack-tables FOLDER -o FILE"
/* The summary names those that mattered. */
#define MOST_LACKS_TOLD 2

struct error *table_supply_init(struct table_supply *supply, const char *path,
                                void (*notify)(const char *message))
{
    *supply = (struct table_supply){.path = path, .notify = notify};
    if (!path)
        return nullptr;
    struct error *error = mapped_file_init(&supply->pack, path);
    if (!error && !is_table_pack(supply->pack.bytes))
        error = error_new("%s is not a file of unwind tables.", path);
    if (error)
        return error_advise(error, "Make one from the unstripped binaries: " HOW_TO_MAKE);
    return table_pack_is_whole(supply->pack.bytes)
               ? nullptr
               : error_new("%s is cut short or damaged.\nCopy it to this machine again.", path);
}

void table_supply_deinit(struct table_supply *supply)
{
    mapped_file_deinit(&supply->pack);
}

struct error *table_supply_check(const char *path)
{
    CLEANUP(table_supply_deinit) struct table_supply supply;
    return table_supply_init(&supply, path, nullptr);
}

static char *remedy(const struct table_supply *supply, const struct elf_file *file)
{
    if (!file->build_id)
        return string_copy("It has no build ID to find them by. Build it with "
                           "-fasynchronous-unwind-tables, or with -g -Wl,--build-id.");
    if (supply->path)
        return string_format("%s lacks them for this build (%s). Make it again from that build, "
                             "compiled with -g.",
                             supply->path, file->build_id);
    return string_copy("Where its unstripped build is, run: " HOW_TO_MAKE "\n"
                       "Then collect with: --unwind-tables FILE");
}

void table_supply_report_lack(struct table_supply *supply, const struct elf_file *file)
{
    if (!supply->notify || supply->lacks++ >= MOST_LACKS_TOLD)
        return;
    AUTO_FREE char *advice = remedy(supply, file);
    AUTO_FREE char *message =
        string_format("%s has code with no unwind tables, so its callers are worked out from the "
                      "instructions, and some stacks may be cut.\n%s",
                      path_name(file->path), advice);
    supply->notify(message);
}
