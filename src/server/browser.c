#include "server/browser.h"

#include <limits.h>
#include <pwd.h>

#include "base/file.h"
#include "base/text.h"
#include "server/spawn.h"

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : nullptr;
}

bool has_browser(void)
{
    return setting("BROWSER") ||
           (!setting("SSH_CONNECTION") && (setting("DISPLAY") || setting("WAYLAND_DISPLAY")));
}

struct error *open_browser(const char *address, struct scratch *folder)
{
    TRY(scratch_init_temporary(folder, "dwell-gui"));
    AUTO_FREE char *path = path_within(folder->path, "open.html");
    AUTO_FREE char *text = string_format(
        "<!doctype html><title>Dwell</title>\n"
        "<meta http-equiv=\"refresh\" content=\"0;url=%s\"><a href=\"%s\">Dwell</a>\n",
        address, address);
    TRY(file_replace(path, (struct bytes[]){bytes_of(text)}, 1, 0600));

    /* BROWSER is a list of commands, of which each may have a %s for the page. */
    CLEANUP(string_vector_deinit) string_vector commands =
        text_split(setting("BROWSER") ?: "", ":");
    CLEANUP(string_vector_deinit) string_vector words =
        text_split(commands.count ? *commands.items : "xdg-open", " ");
    if (words.count > 1 && strstr(vector_last(&words), "%s"))
        free(words.items[--words.count]);
    vector_push(&words, TAKE(path));
    vector_push(&words, nullptr);
    return spawn(&(struct spawning){*words.items, words.items, {-1, -1, -1}}, &(pid_t){});
}

char *ssh_forwarding_command(int port)
{
    /* The client's address and port, then the server's. */
    CLEANUP(string_vector_deinit) string_vector ends =
        text_split(setting("SSH_CONNECTION") ?: "", " ");
    if (ends.count != 4)
        return nullptr;
    const struct passwd *user = getpwuid(getuid());
    const char *name = user ? user->pw_name : nullptr, *ssh_port = ends.items[3];
    bool is_usual = equal(ssh_port, "22");
    /* Slurm carries the variable to the nodes that it starts a job on. */
    char node[HOST_NAME_MAX + 1] = "";
    if (setting("SLURMD_NODENAME"))
        gethostname(node, sizeof node - 1);
    AUTO_FREE char *login = string_format("%s%s%s", name ?: "", name ? "@" : "", ends.items[2]);
    AUTO_FREE char *route =
        *node ? string_format("-J %s%s%s %s%s%s", login, is_usual ? "" : ":",
                              is_usual ? "" : ssh_port, name ?: "", name ? "@" : "", node)
              : string_format("%s%s%s%s", is_usual ? "" : "-p ", is_usual ? "" : ssh_port,
                              is_usual ? "" : " ", login);
    return string_format("ssh -N -L %d:127.0.0.1:%d %s", port, port, route);
}
