#include "export/exports.h"

const struct export_format export_formats[] = {
    {"folded", "One line for each stack, for flame graph tools", nullptr, .write = export_folded},
    {"flamegraph", "An interactive flame graph, for any browser", "svg",
     .write = export_flamegraph},
    {"pprof", "For go tool pprof, and the services that take its format", "pb.gz",
     .write = export_pprof},
    {"firefox", "Each thread's samples, for the Firefox Profiler", "firefox.json",
     .write = export_firefox},
    {"trace", "Each thread's calls over time, for Perfetto and Chrome", "trace.json",
     .write = export_trace},
    {"sqlite", "A database of every sample, for your own queries", "sqlite",
     .write = export_sqlite},
    {"html", "The GUI's main views in one file, which needs no server", "html", export_html,
     export_html_with_sources},
};
const size_t export_format_count = COUNT_OF(export_formats);
