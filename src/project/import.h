#pragma once

#include "base/error.h"

/* Unpacks the archive into a new result, named as by result_create. A failure leaves none. */
[[nodiscard]] struct error *import_archive(const char *archive, const char *pattern,
                                           const char *type_code, char **result);
