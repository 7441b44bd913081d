/* A large profile's columns, kept in the result so that it opens at once. It can be rebuilt. */
#pragma once

#include "profile/profile.h"

/* Tells whether the files that a profile is built from have changed. */
uint64_t profile_cache_key(const char *result, struct bytes recording);

/* Returns false if there is no cache, or it is stale or damaged. */
bool profile_cache_load(struct profile *profile, const char *result, uint64_t key);
/* Does nothing for a small profile, or if the result cannot be written. */
void profile_cache_save(const struct profile *profile, const char *result, uint64_t key);
