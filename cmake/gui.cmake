# The GUI: its page, the answers to the page's questions, and the server.
sources_of(gui_sources viewer server)
target_sources(analyzer PRIVATE ${gui_sources})

# It runs at every build, and touches the page only if that has changed.
set(gui_page ${PROJECT_BINARY_DIR}/generated/gui-page.html)
add_custom_target(gui-page COMMAND ${PROJECT_SOURCE_DIR}/scripts/bundle-gui ${gui_page}
                  BYPRODUCTS ${gui_page})
add_dependencies(analyzer gui-page)
set_source_files_properties(src/viewer/page.c PROPERTIES OBJECT_DEPENDS ${gui_page}
                            COMPILE_OPTIONS --embed-dir=${PROJECT_BINARY_DIR}/generated)

loaded_on_demand(civetweb src/server/http.c CIVETWEB_LIBRARY)
