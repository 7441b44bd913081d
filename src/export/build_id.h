#pragma once

#include "profile/profile.h"

/* In hexadecimal, or empty. A hash of the contents, which means nothing to others, is left out. */
static inline const char *build_id_of(const struct profile *profile,
                                      const struct profile_module *module)
{
    const char *identity = profile_text(profile, module->identity);
    return identity[strspn(identity, "0123456789abcdef")] ? "" : identity;
}
