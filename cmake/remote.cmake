# Collection over ssh. Each program links only its own side.
sources_of(remote_sources remote)
target_sources(collector PRIVATE ${remote_sources})
