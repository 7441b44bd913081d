#include "project/settings.h"

#include "base/file.h"
#include "base/text.h"
#include "result/folder.h"

#define LARGEST_FILE (4 * MIB)
#define MOST_PROBLEMS 20
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define SPACES " \t"

const char *const setting_keys[SETTING_KEY_COUNT] = {"search-dir", "source-search-dir",
                                                     "last-command"};

/* Takes the error. */
static void complain_of_line(struct settings *settings, size_t line, struct error *error)
{
    if (error && settings->problems.count < MOST_PROBLEMS)
        vector_push(&settings->problems, arena_format(&settings->strings, "%s, line %zu: %s",
                                                      settings->path, line, error->message));
    error_destroy(error);
}

static char *trimmed(char *text)
{
    while (*text && (strchr(SPACES, *text) || starts_with(text, NO_BREAK_SPACE)))
        text += strchr(SPACES, *text) ? 1 : strlen(NO_BREAK_SPACE);
    for (char *end = text + strlen(text); end > text && strchr(SPACES, end[-1]);)
        *--end = '\0';
    return text;
}

/* A command is kept as it is, since its quotes and any '#' are the shell's. */
static struct error *read_value(char **value, enum setting_key key)
{
    char *text = *value;
    size_t length = strlen(text);
    bool is_quoted = *text == '"' || *text == '\'';
    if (key == SETTING_LAST_COMMAND) {
        if (is_quoted && strchr(text + 1, *text) == text + length - 1) {
            text[length - 1] = '\0';
            ++*value;
        }
        return nullptr;
    }
    if (is_quoted) {
        char *end = strchr(text + 1, *text);
        const char *rest = end ? trimmed(end + 1) : nullptr;
        if (!end || (*rest && *rest != '#'))
            return error_new("the quotes must enclose the whole value.");
        *end = '\0';
        ++*value;
    } else {
        for (char *mark = text; (mark = strchr(mark, '#')); mark++) {
            if (mark == text || strchr(SPACES, mark[-1])) {
                *mark = '\0';
                break;
            }
        }
        *value = trimmed(text);
    }
    return **value ? nullptr : error_new("%s names no folder.", setting_keys[key]);
}

static struct error *read_line(struct settings *settings, struct setting setting)
{
    AUTO_FREE char *copy = string_copy_part((const char *)settings->text.items + setting.start,
                                            setting.end - setting.start);
    char *value = trimmed(copy);
    if (!*value || *value == '#' || *value == ';')
        return nullptr;
    const char *key = trimmed(strsep(&value, "="));
    if (!value)
        return error_new("'%.80s' has no '='.\nWrite: KEY = VALUE", key);
    while (setting.key < SETTING_KEY_COUNT && !same_word(key, setting_keys[setting.key]))
        setting.key++;
    if (setting.key == SETTING_KEY_COUNT)
        return error_new("unknown key '%.80s'.\nThe keys are: %s, %s, %s", key, setting_keys[0],
                         setting_keys[1], setting_keys[2]);
    value = trimmed(value);
    TRY(read_value(&value, setting.key));
    setting.value = arena_string(&settings->strings, value);
    vector_push(&settings->all, setting);
    return nullptr;
}

static void read_lines(struct settings *settings)
{
    const char *text = buffer_as_string(&settings->text);
    size_t start = starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (size_t line = 1; start < settings->text.count; line++) {
        size_t end = start + strcspn(text + start, "\r\n");
        struct setting setting = {.line = line, .start = start, .end = end};
        complain_of_line(settings, line, read_line(settings, setting));
        start = end + (starts_with(text + end, "\r\n") ? 2 : 1);
    }
}

static bool is_inside_result(const char *folder)
{
    AUTO_FREE char *path = realpath(folder, nullptr);
    for (char *slash; path && (slash = strrchr(path, '/')); *slash = '\0')
        if (is_result(path))
            return true;
    return false;
}

/* Its search folders decide which files get read, so no one else may have had a say in it. */
static struct error *check_trust(const struct settings *settings, const struct stat *link,
                                 const struct stat *file)
{
    if (is_inside_result(settings->folder))
        return error_new("%s is ignored: it is inside a result.\n"
                         "Settings belong in the folder that holds the results.",
                         settings->path);
    if (link->st_uid != geteuid() || file->st_uid != geteuid())
        return error_new("%s is ignored: it belongs to another user.\n"
                         "Name its folders yourself, with --search-dir and --source-search-dir.",
                         settings->path);
    if (file->st_mode & (S_IWGRP | S_IWOTH)) {
        AUTO_FREE char *quoted = quoted_path(settings->path);
        return error_new("%s is ignored: others can write to it.\nTo use it: chmod go-w %s",
                         settings->path, quoted);
    }
    return nullptr;
}

static struct error *load(struct settings *settings, const struct stat *link)
{
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    TRY(mapped_file_init(&file, settings->path));
    if (file.bytes.size > LARGEST_FILE)
        return error_new("%s is ignored: it is larger than %zu MiB.", settings->path,
                         LARGEST_FILE / MIB);
    if (file.bytes.size && memchr(file.bytes.data, '\0', file.bytes.size))
        return error_new("%s is ignored: it is not UTF-8 text.\nSave it as UTF-8.", settings->path);
    buffer_append(&settings->text, file.bytes.data, file.bytes.size);
    settings->mode = file.status.st_mode & 0777;
    read_lines(settings);
    TRY(check_trust(settings, link, &file.status));
    settings->is_trusted = true;
    return nullptr;
}

void settings_init(struct settings *settings, const char *folder)
{
    *settings = (struct settings){};
    AUTO_FREE char *path = path_within(folder, SETTINGS_FILE);
    struct stat link;
    if (lstat(path, &link) != 0)
        return;
    settings->folder = arena_string(&settings->strings, folder);
    settings->path = arena_string(&settings->strings, path);
    struct error *error = load(settings, &link);
    if (error)
        vector_push(&settings->problems, arena_string(&settings->strings, error->message));
    error_destroy(error);
}

void settings_init_beside(struct settings *settings, const char *result)
{
    bool is_nameless = equal(path_name(result), ".") || equal(path_name(result), "..");
    AUTO_FREE char *folder = is_nameless ? path_within(result, "..") : path_folder(result);
    settings_init(settings, folder);
}

void settings_deinit(struct settings *settings)
{
    vector_deinit(&settings->all);
    vector_deinit(&settings->problems);
    vector_deinit(&settings->text);
    arena_deinit(&settings->strings);
}

/* The value is as on the command line, but its folders count from the file's. */
static void add_folders(struct settings *settings, struct search_plan *plan,
                        const struct setting *setting)
{
    unsigned kinds = setting->key == SETTING_SEARCH_DIR ? SEARCH_ALL : SEARCH_SOURCES;
    const char *value = setting->value;
    AUTO_FREE char *whole = path_within(settings->folder, value);
    if (is_folder(whole)) {
        complain_of_line(settings, setting->line, search_plan_add(plan, whole, kinds));
        return;
    }
    size_t prefix = strcspn(value, "=/");
    prefix = value[prefix] == '=' ? prefix + 1 : 0;
    CLEANUP(string_vector_deinit) string_vector names = text_split(value + prefix, ":");
    if (!names.count)
        complain_of_line(settings, setting->line, error_new("'%s' names no folder.", value));
    vector_for (name, &names) {
        AUTO_FREE char *path = path_within(starts_with(*name, "~/") ? "" : settings->folder, *name);
        AUTO_FREE char *option = string_format("%.*s%s", (int)prefix, value, path);
        complain_of_line(settings, setting->line, search_plan_add(plan, option, kinds));
    }
}

void settings_add_search_folders(struct settings *settings, struct search_plan *plan)
{
    vector_for (setting, &settings->all)
        if (settings->is_trusted && setting->key != SETTING_LAST_COMMAND)
            add_folders(settings, plan, setting);
}

struct error *settings_save_last_command(const struct settings *settings, const char *command)
{
    if (!settings->is_trusted || !(settings->mode & S_IWUSR))
        return nullptr;
    const char *text = (const char *)settings->text.items;
    size_t size = settings->text.count, start = size, end = size;
    vector_for (setting, &settings->all)
        if (setting->key == SETTING_LAST_COMMAND)
            start = setting->start, end = setting->end;
    const char *line_end = start < size ? "" : strstr(text, "\r\n") ? "\r\n" : "\n";

    AUTO_BUFFER struct buffer out = {};
    buffer_append(&out, text, start);
    buffer_text(&out, size && !strchr("\r\n", text[size - 1]) ? line_end : "");
    buffer_format(&out, "%s = ", setting_keys[SETTING_LAST_COMMAND]);
    /* A line end in an argument must not start another setting. */
    text_make_printable(&out, command);
    buffer_format(&out, "%s%s", line_end, text + end);
    if (out.count > LARGEST_FILE)
        return error_new("the command line is too long for %s.", settings->path);

    AUTO_FREE char *real = realpath(settings->path, nullptr);
    struct bytes contents = buffer_bytes(&out);
    TRY(file_replace(real ?: settings->path, &contents, 1, settings->mode));
    /* The umask may have taken away readers that the file had. */
    chmod(settings->path, settings->mode);
    return nullptr;
}
