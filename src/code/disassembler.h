/* Each disassembler is a library that is loaded when first needed, so no other command pays for it.
 */
#pragma once

#include "base/text.h"
#include "code/instructions.h"

/* `failure` is the loader's message, or null. */
static inline struct error *disassembler_error(const char *library, const char *failure)
{
    return failure ? error_new("cannot load the disassembler: %s\n"
                               "Keep %s beside dwell, or in ../lib/dwell.",
                               failure, library)
                   : nullptr;
}

static inline void write_unknown(struct buffer *out, const struct instruction *instruction)
{
    AUTO_FREE char *digits = hex_encode(instruction->bytes);
    buffer_format(out, "(unknown: %s)", digits);
}
