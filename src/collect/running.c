#include "collect/running.h"

#include "base/file.h"
#include "base/text.h"
#include "result/liveness.h"

static u32_vector numbers_in(const char *folder)
{
    CLEANUP(string_vector_deinit) string_vector names = folder_list(folder);
    u32_vector numbers = {};
    vector_for (name, &names) {
        uint32_t number = (uint32_t)strtoul(*name, nullptr, 10);
        if (number)
            vector_push(&numbers, number);
    }
    return numbers;
}

u32_vector running_threads(pid_t pid)
{
    AUTO_FREE char *folder = string_format("/proc/%d/task", pid);
    return numbers_in(folder);
}

u32_vector running_family(pid_t pid)
{
    AUTO_VECTOR u32_vector all = numbers_in("/proc");
    AUTO_VECTOR u32_vector parents = {};
    vector_for (each, &all)
        vector_push(&parents, process_birth(*each) ? process_status_number(*each, "PPid") : 0);
    u32_vector family = {};
    vector_push(&family, (uint32_t)pid);
    for (size_t next = 0; next < family.count; next++)
        for (size_t i = 0; i < parents.count; i++)
            if (parents.items[i] == family.items[next] && all.items[i] != (uint32_t)getpid())
                vector_push(&family, all.items[i]);
    return family;
}

static struct buffer read_arguments(uint32_t pid)
{
    AUTO_FREE char *path = string_format("/proc/%u/cmdline", pid);
    struct buffer words = {};
    file_read(path, &words);
    buffer_as_string(&words);
    return words;
}

char *running_command(pid_t pid)
{
    AUTO_BUFFER struct buffer words = read_arguments((uint32_t)pid);
    struct buffer command = {};
    for (size_t at = 0; at < words.count; at += strlen((char *)words.items + at) + 1) {
        if (words.items[at]) /* a server that renames itself pads with NULs */
            shell_add_word(&command, (char *)words.items + at);
    }
    return buffer_as_string(&command);
}

static bool has_name(uint32_t pid, const char *name)
{
    AUTO_FREE char *own = file_read_text("/proc/%u/comm", pid);
    AUTO_BUFFER struct buffer words = read_arguments(pid);
    const char *program = (char *)words.items;
    /* A zombie has no arguments. */
    return words.count && own &&
           (equal(own, name) || equal(program, name) || equal(path_name(program), name));
}

static bool is_own_process(uint32_t pid)
{
    return geteuid() == 0 || process_status_number(pid, "Uid") == geteuid();
}

struct error *running_find(const char *name, pid_t *pid)
{
    AUTO_VECTOR u32_vector all = numbers_in("/proc");
    AUTO_BUFFER struct buffer list = {};
    size_t count = 0;
    vector_for (each, &all) {
        if (*each == (uint32_t)getpid() || !has_name(*each, name) || !is_own_process(*each) ||
            has_name(process_status_number(*each, "PPid"), name))
            continue;
        buffer_format(&list, "%s%u", count++ ? ", " : "", *each);
        *pid = (pid_t)*each;
    }
    if (count > 1)
        return error_new("%zu processes are named %s: %s.\nChoose one with --target-pid.", count,
                         name, buffer_as_string(&list));
    return count ? nullptr
                 : error_new("you have no process named %s.\nCheck with: ps -u $USER", name);
}

struct error *running_check(pid_t id, pid_t *pid)
{
    *pid = process_birth((uint64_t)id) ? (pid_t)process_status_number((uint32_t)id, "Tgid") : 0;
    return *pid ? nullptr : error_new("there is no process %d.\nCheck with: ps -u $USER", id);
}
