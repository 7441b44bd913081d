#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "unwind/table_pack.h"

#define DEFAULT_NAME "tables.unwind"

static struct error *write_pack(struct table_pack *pack, const char *source, const char *output)
{
    TRY(table_pack_add(pack, source));
    if (!pack->contents.count && pack->unidentified_count)
        return error_new("nothing in %s has a build ID to find its tables by.\n"
                         "Link with -Wl,--build-id, and put that build on the target.",
                         source);
    if (!pack->contents.count)
        return error_new("%s holds no 64-bit binary with unwind tables.\n"
                         "Give the unstripped binaries, compiled with -g, or their debug files.",
                         source);
    struct mapped_file old;
    if (!failed(mapped_file_init(&old, output))) {
        bool is_other = old.bytes.size && !is_table_pack(old.bytes);
        mapped_file_deinit(&old);
        if (is_other)
            return error_new("%s exists, and is not a file of unwind tables.\n"
                             "Choose another name with -o.",
                             output);
    }
    struct bytes contents = buffer_bytes(&pack->contents);
    return file_replace(output, &contents, 1, 0666);
}

int command_pack_tables(const struct command_line *line)
{
    if (!line->operand)
        return fail(error_new("pack-tables needs a binary, or a folder of them.\n"
                              "Use: dwell pack-tables BINARY|FOLDER [-o FILE]"),
                    EXIT_USAGE);
    const char *output = option_value(line, OPTION_REPORT_OUTPUT) ?: DEFAULT_NAME;
    CLEANUP(table_pack_deinit) struct table_pack pack = {};
    struct error *error = write_pack(&pack, line->operand, output);
    if (error)
        return fail(error, EXIT_FAILED);
    if (pack.unidentified_count)
        say("left out for want of a build ID: %zu file%s. Link with -Wl,--build-id.",
            pack.unidentified_count, plural(pack.unidentified_count));
    AUTO_FREE char *quoted = quoted_path(output);
    size_t count = pack.identities.values.count;
    say("%s holds the unwind tables of %zu build%s. Copy it to the target, and collect with: "
        "--unwind-tables %s",
        quoted, count, plural(count), quoted);
    return 0;
}
