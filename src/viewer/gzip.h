#pragma once

#include "base/buffer.h"

/* Gives the contents of `out`, which starts empty. */
struct bytes gzip(struct buffer *out, struct bytes plain);
