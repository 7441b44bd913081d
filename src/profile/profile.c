#include "profile/profile.h"

#include "profile/events.h"

const char *run_status_name(enum run_status status)
{
    static const char *const names[] = {"complete", "running", "interrupted"};
    return names[status];
}

void profile_deinit(struct profile *profile)
{
#define FREE_COLUMN(name) vector_deinit(&profile->name);
    profile_samples_deinit(profile);
    if (!profile->cache.bytes.size) {
        PROFILE_COLUMNS(FREE_COLUMN)
    }
    mapped_file_deinit(&profile->cache);
    free(profile->result);
    *profile = (struct profile){};
}

void profile_read_facts(struct profile *profile)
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
