#include "export/exports.h"

const struct export_format export_formats[] = {
    {"folded", "One line for each stack, for flame graph tools", NULL, export_folded},
    {"flamegraph", "An interactive flame graph, for any browser", "svg", export_flamegraph},
    {"pprof", "For go tool pprof, and the services that take its format", "pb.gz", export_pprof},
    {"firefox", "Each thread's samples, for the Firefox Profiler", "firefox.json", export_firefox},
    {"trace", "Each thread's calls over time, for Perfetto and Chrome", "trace.json", export_trace},
    {"sqlite", "A database of every sample, for your own queries", "sqlite", export_sqlite},
};
const size_t export_format_count = COUNT_OF(export_formats);
