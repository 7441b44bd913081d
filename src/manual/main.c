/* write-manual FOLDER: fills it as PREFIX/share is to be filled. */
#include "base/file.h"
#include "cli/console.h"
#include "manual/manual.h"

static struct error *keep(const char *folder, const char *name, struct buffer *text)
{
    AUTO_FREE char *path = path_within(folder, name);
    AUTO_FREE char *parent = path_folder(path);
    struct bytes contents = buffer_bytes(text);
    text->count = 0;
    return folder_make(parent, 0755) ?: file_replace(path, &contents, 1, 0644);
}

static struct error *write_all(const char *folder)
{
    AUTO_BUFFER struct buffer text = {};
    write_overview_page(&text);
    TRY(keep(folder, "man/man1/dwell.1", &text));
    for (enum action_id action = 0; action < ACTION_COUNT; action++) {
        AUTO_FREE char *name = string_format("man/man1/dwell-%s.1", actions[action].name);
        write_action_page(&text, action);
        TRY(keep(folder, name, &text));
    }
    write_bash_completion(&text);
    TRY(keep(folder, "bash-completion/completions/dwell", &text));
    write_bash_completion(&text);
    TRY(keep(folder, "bash-completion/completions/dwell-collect", &text));
    write_zsh_completion(&text);
    return keep(folder, "zsh/site-functions/_dwell", &text);
}

int main(int count, char **arguments)
{
    struct error *error = count == 2 ? write_all(arguments[1]) : error_new("give one folder.");
    return error ? fail(error, EXIT_FAILED) : 0;
}
