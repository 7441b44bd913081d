#include "cli/destination.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/console.h"

struct error *destination_open(struct destination *destination, const char *path)
{
    *destination = (struct destination){};
    FILE *file = stdout;
    if (path && !equal(path, "-")) {
        struct stat status;
        bool is_special = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
        AUTO_FREE char *draft = is_special ? nullptr : file_draft_path(path);
        if (!(file = draft ? fopen(draft, "wxe") : fopen(path, "we")))
            return error_from_errno("cannot write %s", path);
        destination->path = string_copy(path);
        destination->draft = TAKE(draft);
    }
    destination->output = output_to(file);
    return nullptr;
}

struct error *destination_close(struct destination *destination, struct error *error)
{
    FILE *file = destination->output.file;
    output_finish(&destination->output);
    bool is_whole = !ferror(file);
    if (file != stdout)
        is_whole &= fclose(file) == 0;
    if (!error &&
        (!is_whole || (destination->draft && rename(destination->draft, destination->path) != 0)))
        error = error_from_errno("cannot write %s", destination->path ?: "to standard output");
    if (error && destination->draft)
        unlink(destination->draft);
    free(destination->path);
    free(destination->draft);
    return error;
}
