/* The GUI's one page, which web/ is bundled into. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/error.h"

/* An error if this build was made without it. */
[[nodiscard]] struct error *page_check(void);
/* Appends the page, with what it is to start from. Takes `start`. */
void page_write(struct buffer *out, json_t *start);
