# Hardware events, and the import of perf.data.
sources_of(pmu_sources pmu)
target_sources(collector PRIVATE ${pmu_sources})
sources_of(import_sources import)
target_sources(analyzer PRIVATE ${import_sources})

# libpfm4's tables are too large for the collector.
target_sources(dwell PRIVATE src/pmu/vendor/libpfm.c)
loaded_on_demand(pfm src/pmu/vendor/libpfm.c PFM_LIBRARY)
