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
    *profile = (struct profile){0};
}
