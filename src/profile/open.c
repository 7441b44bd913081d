#include "profile/open.h"

#include "profile/build.h"
#include "profile/cache.h"
#include "profile/generated_names.h"
#include "result/folder.h"
#include "result/liveness.h"

static struct error *build(struct profile *profile, const char *result, struct bytes file,
                           const char *path, const struct finalize_options *options,
                           struct error **unsaved)
{
    CLEANUP(recording_deinit) struct recording recording = {0};
    TRY(recording_init(&recording, file, path));
    CLEANUP(stored_names_deinit) struct stored_names names = {0};
    TRY(stored_names_load(&names, result));
    TRY(finalize(result, &recording, options, &names, unsaved));
    label_generated_code(&recording);
    profile_build(profile, &recording, &names);
    return NULL;
}

static void read_facts(struct profile *profile)
{
    for (size_t i = 0; i < fact_field_count; i++) {
        void *field = (char *)&profile->facts + fact_fields[i].offset;
        if (fact_fields[i].is_number)
            *(uint64_t *)field = profile->run.fact_values[i];
        else
            *(const char **)field = profile_text(profile, (text_id)profile->run.fact_values[i]);
    }
    profile->facts.interval = MAX(profile->facts.interval, 1);
}

struct error *profile_open(struct profile *profile, const char *result,
                           const struct finalize_options *options, struct error **unsaved)
{
    *profile = (struct profile){0};
    *unsaved = NULL;
    AUTO_FREE char *path = result_path(result, RESULT_RECORDING);
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    TRY(mapped_file_init(&file, path));
    bool is_cached = options->scope == FINALIZE_NEW &&
                     profile_cache_load(profile, result, profile_cache_key(result, file.bytes));
    if (!is_cached)
        TRY(build(profile, result, file.bytes, path, options, unsaved));

    profile->result = string_copy(result);
    read_facts(profile);
    if (profile->run.has_end)
        profile->status = RUN_COMPLETE;
    else if (collector_is_running(&profile->facts, profile->run.progress.time))
        profile->status = RUN_RUNNING;
    else
        profile->status = RUN_INTERRUPTED;
    if (!is_cached && !*unsaved && profile->status != RUN_RUNNING)
        profile_cache_save(profile, result, profile_cache_key(result, file.bytes));
    return NULL;
}
