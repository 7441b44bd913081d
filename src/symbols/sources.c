#include "symbols/sources.h"

#include <md5.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"

#define LARGEST_SOURCE (256 * MIB)

static char *checksum_of(struct bytes contents, bool is_md5)
{
    char digits[MD5_DIGEST_STRING_LENGTH];
    if (is_md5)
        return string_format("md5:%s", MD5Data(contents.data, contents.size, digits));
    AUTO_FREE char *hash = content_hash(contents);
    return string_format("xxh128:%s", hash);
}

static bool is_newer_than_binary(const struct mapped_file *file, const struct module_code *code)
{
    return code->build_date && from_timespec(file->status.st_mtim) > code->build_date;
}

void stamp_sources(struct module_code *code)
{
    for (uint32_t i = 1; i < code->stamps.count; i++) {
        struct source_stamp *stamp = &code->stamps.items[i];
        const char *path = interned(&code->files, i);
        CLEANUP(mapped_file_deinit) struct mapped_file file = {};
        if (*stamp->checksum || *path != '/' || failed(mapped_file_init(&file, path)))
            continue;
        AUTO_FREE char *checksum = checksum_of(file.bytes, false);
        snprintf(stamp->checksum, sizeof stamp->checksum, "%s", checksum);
        stamp->was_changed = is_newer_than_binary(&file, code);
    }
}

struct source_hunt {
    const struct module_code *code;
    const struct source_stamp *stamp;
    const char *built_from;
    struct source_text *best;
};

static bool matches_as_saved_elsewhere(struct bytes contents, const char *expected)
{
    AUTO_BUFFER struct buffer plain = {};
    size_t start = contents.size >= 3 && memcmp(contents.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (size_t i = start; i < contents.size; i++)
        if (contents.data[i] != '\r')
            buffer_append(&plain, &contents.data[i], 1);
    AUTO_FREE char *checksum = checksum_of(buffer_bytes(&plain), starts_with(expected, "md5:"));
    return equal(checksum, expected);
}

static enum source_state state_of(const struct source_hunt *hunt, const struct mapped_file *file)
{
    const char *expected = hunt->stamp->checksum;
    if (!*expected)
        return SOURCE_UNVERIFIED;
    AUTO_FREE char *checksum = checksum_of(file->bytes, starts_with(expected, "md5:"));
    bool is_same = equal(checksum, expected) || matches_as_saved_elsewhere(file->bytes, expected);
    /* A stamp taken after an edit is that of the wrong file; another may be the right one. */
    if (hunt->stamp->was_changed)
        return is_same || is_newer_than_binary(file, hunt->code) ? SOURCE_CHANGED
                                                                 : SOURCE_UNVERIFIED;
    return is_same ? SOURCE_MATCHES : SOURCE_CHANGED;
}

static bool is_inside(const char *path, const char *folder)
{
    return starts_with(path, folder) && (path[strlen(folder)] == '/' || equal(folder, "/"));
}

/* `folder` is null for a path that only the result vouches for. */
static void consider(struct source_hunt *hunt, const char *path, const struct search_folder *folder)
{
    struct source_text found = {.path = realpath(path, nullptr)};
    /* A link must not lead out of any folder: the user's may hold the result, with its links. */
    bool is_allowed = folder && found.path && is_inside(found.path, folder->path);
    if (hunt->best->state != SOURCE_MATCHES && found.path &&
        (is_allowed || *hunt->stamp->checksum) &&
        !failed(mapped_file_init(&found.file, found.path)) &&
        found.file.bytes.size <= LARGEST_SOURCE)
        found.state = state_of(hunt, &found.file);
    if (found.state == SOURCE_UNVERIFIED && is_newer_than_binary(&found.file, hunt->code) &&
        equal(path, hunt->built_from))
        found.state = SOURCE_CHANGED;
    if (found.state == SOURCE_NOT_FOUND || (!is_allowed && found.state != SOURCE_MATCHES)) {
        mapped_file_deinit(&found.file);
        found.state = MIN(found.state, SOURCE_CHANGED);
    }
    if (found.state > hunt->best->state ||
        (found.state == hunt->best->state && found.file.bytes.size &&
         !hunt->best->file.bytes.size)) {
        struct source_text worse = *hunt->best;
        *hunt->best = found;
        found = worse;
    }
    source_text_deinit(&found);
}

/* The longest end of the path comes first: "src/solver/util.c", then "solver/util.c". */
static void search_folder(struct source_hunt *hunt, struct search_plan *plan,
                          struct search_folder *folder)
{
    AUTO_FREE char *path = path_join("", hunt->built_from); /* now ".." can only be at its start */
    AUTO_VECTOR path_list same_name = {};
    if (folder->is_recursive)
        search_by_name(plan, folder, path_name(path), &same_name);
    for (const char *end = path; end; end = strchr(end, '/')) {
        end += *end == '/';
        if (starts_with(end, "../"))
            continue;
        AUTO_FREE char *candidate = string_format("%s/%s", folder->path, end);
        consider(hunt, candidate, folder);
        vector_for (other, &same_name)
            if (ends_with(*other, candidate + strlen(folder->path)))
                consider(hunt, *other, folder);
    }
}

void source_text_init(struct source_text *source, struct search_plan *plan,
                      const struct module_code *code, uint32_t file)
{
    *source = (struct source_text){};
    struct source_hunt hunt = {code, &code->stamps.items[file], interned(&code->files, file),
                               source};
    if (!file)
        return;
    for (int with_priority = 1; with_priority >= 0; with_priority--)
        vector_for (folder, &plan->folders)
            if ((folder->kinds & SEARCH_SOURCES) && folder->has_priority == with_priority)
                search_folder(&hunt, plan, folder);
    consider(&hunt, hunt.built_from, nullptr);
}

void source_text_deinit(struct source_text *source)
{
    free(source->path);
    mapped_file_deinit(&source->file);
    *source = (struct source_text){};
}
