#include "project/sampled_sources.h"

#include "base/text.h"
#include "profile/stored_code.h"
#include "result/folder.h"
#include "symbols/sources.h"

/* A profile's texts are printable, so the stored ones are made so before they are compared. */
static const char *file_key(struct buffer *out, const char *module_key, const char *path)
{
    out->count = 0;
    text_make_printable(out, module_key);
    buffer_text(out, "\n");
    text_make_printable(out, path);
    return buffer_as_string(out);
}

static void find_sampled_files(const struct profile *profile, struct intern_table *sampled)
{
    AUTO_BUFFER struct buffer key = {};
    vector_for (frame, &profile->frames) {
        uint32_t module = profile->functions.items[frame->function].module;
        intern_string(sampled,
                      file_key(&key, profile_text(profile, profile->modules.items[module].key),
                               profile_text(profile, profile->files.items[frame->file].path)));
    }
}

static char *place_in_result(const char *built_from)
{
    AUTO_FREE char *path = path_join("", built_from); /* now ".." can only be at its start */
    const char *rest = path + (*path == '/');
    while (starts_with(rest, "../"))
        rest += strlen("../");
    return path_within(RESULT_SOURCES, rest);
}

static void add_source(struct members *members, struct search_plan *plan,
                       const struct module_code *code, uint32_t file, struct source_tally *tally)
{
    const char *built_from = interned(&code->files, file);
    AUTO_FREE char *part = place_in_result(built_from);
    CLEANUP(source_text_deinit) struct source_text source;
    source_text_init(&source, plan, code, file);
    if (source.state == SOURCE_NOT_FOUND)
        intern_string(&tally->missing, built_from);
    else if (source.state == SOURCE_CHANGED)
        intern_string(&tally->changed, built_from);
    else
        tally->added += members_add(members, part, &source.file);
}

struct error *members_add_sources(struct members *members, const struct profile *profile,
                                  struct search_plan *plan, struct source_tally *tally)
{
    CLEANUP(stored_code_deinit) struct stored_code store = {};
    TRY(stored_code_load(&store, profile->result));
    CLEANUP(intern_table_deinit) struct intern_table sampled = {};
    find_sampled_files(profile, &sampled);
    AUTO_BUFFER struct buffer key = {};
    vector_for (each, &store.modules) {
        const struct module_code *code = *each;
        for (uint32_t file = 1; file < code->files.values.count; file++)
            if (intern_has(&sampled, file_key(&key, code->key, interned(&code->files, file))))
                add_source(members, plan, code, file, tally);
    }
    return nullptr;
}

void source_tally_deinit(struct source_tally *tally)
{
    intern_table_deinit(&tally->changed);
    intern_table_deinit(&tally->missing);
}

void search_carried_sources(struct search_plan *plan, const char *result)
{
    AUTO_FREE char *path = result_path(result, RESULT_SOURCES);
    /* As a link, it would make any folder of the user's pass for part of the result. */
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        search_plan_add_folder(
            plan,
            (struct search_folder){.path = path, .kinds = SEARCH_SOURCES, .is_in_result = true});
}
