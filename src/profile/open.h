/* Opens a result, finalizing whatever is not finalized yet. */
#pragma once

#include "profile/finalize.h"
#include "profile/profile.h"

/* `unsaved` gets the reason if new names could not be stored; the profile has them all the same. */
[[nodiscard]] struct error *profile_open(struct profile *profile, const char *result,
                                         const struct finalize_options *options,
                                         struct error **unsaved);
