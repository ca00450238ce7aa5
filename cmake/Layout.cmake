# The program finds its files relative to itself, so the build tree has the layout of an
# installation, with links in place of copies.

set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Puts files and folders of the source tree into `destination`.
function(mlrace_provide destination)
  set(folder "${PROJECT_BINARY_DIR}/${destination}")
  file(MAKE_DIRECTORY "${folder}")
  foreach(item IN LISTS ARGN)
    set(source "${PROJECT_SOURCE_DIR}/${item}")
    cmake_path(GET item FILENAME name)
    file(RELATIVE_PATH target "${folder}" "${source}")
    file(CREATE_LINK "${target}" "${folder}/${name}" SYMBOLIC)
    if(IS_DIRECTORY "${source}")
      install(DIRECTORY "${source}" DESTINATION "${destination}" PATTERN __pycache__ EXCLUDE)
    else()
      install(FILES "${source}" DESTINATION "${destination}")
    endif()
  endforeach()
endfunction()

# Makes a shared library `mlrace::name` in find_package(mlrace).
function(mlrace_install_library target name)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_options(${target} PRIVATE LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  install(TARGETS ${target} EXPORT mlrace RUNTIME_DEPENDENCY_SET needed DESTINATION lib)
endfunction()

install(EXPORT mlrace NAMESPACE mlrace:: FILE mlrace-config.cmake DESTINATION lib/cmake/mlrace)

# Where scripts/build has fetched it. A wheel depends on uv's own instead.
install(PROGRAMS "${PROJECT_BINARY_DIR}/tools/bin/uv" DESTINATION libexec/mlrace OPTIONAL)

mlrace_provide(share/mlrace
  data/catalogue.toml data/environments data/page data/presets data/suites data/run.schema.json
  workers/python workers/native/on_demand)
configure_file("${CHART_JS}" "${PROJECT_BINARY_DIR}/share/mlrace/chart.min.js" COPYONLY)
install(FILES "${PROJECT_BINARY_DIR}/share/mlrace/chart.min.js" DESTINATION share/mlrace)
mlrace_provide(include/mlrace library/mlrace/bundle.hpp library/mlrace/worker.hpp)
mlrace_provide(include/mlrace/worker
  workers/native/worker/greedy.hpp workers/native/worker/worker.hpp)
mlrace_provide(include/mlrace
  compat/include/core compat/include/protocol src/domain src/formats src/support)
