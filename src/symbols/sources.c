#include "symbols/sources.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

void stamp_sources(struct module_code *code)
{
    for (uint32_t i = 1; i < code->stamps.count; i++) {
        struct source_stamp *stamp = &code->stamps.items[i];
        const char *path = interned(&code->files, i);
        CLEANUP(mapped_file_deinit) struct mapped_file file = {0};
        if (*stamp->checksum || *path != '/' || failed(mapped_file_init(&file, path)))
            continue;
        AUTO_FREE char *digits = content_hash(file.bytes);
        snprintf(stamp->checksum, sizeof stamp->checksum, "xxh128:%s", digits);
        stamp->was_changed = from_timespec(file.status.st_mtim) > code->build_date;
    }
}
