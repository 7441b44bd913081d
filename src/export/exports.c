#include "export/exports.h"

const struct export_format export_formats[] = {
    {"folded", "One line for each stack, for flame graph tools", NULL, export_folded},
};
const size_t export_format_count = COUNT_OF(export_formats);
