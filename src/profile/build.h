/* Joins a recording with its names into a profile's columns. */
#pragma once

#include "profile/profile.h"
#include "profile/stored_names.h"
#include "result/recording.h"

void profile_build(struct profile *profile, const struct recording *recording,
                   struct stored_names *names);
/* Tells functions of one name apart again, after more were added. */
void profile_relabel(struct profile *profile);
