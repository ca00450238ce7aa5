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

# Puts headers into `destination`. These are copies, since GCC resolves a link to a system header,
# and then looks for that header's neighbours in the wrong folder.
function(mlrace_provide_headers destination)
  foreach(header IN LISTS ARGN)
    cmake_path(GET header FILENAME name)
    configure_file("${header}" "${PROJECT_BINARY_DIR}/${destination}/${name}" COPYONLY)
    install(FILES "${header}" DESTINATION "${destination}")
  endforeach()
endfunction()

# Makes a shared library `mlrace::name` in find_package(mlrace). It exports only what
# mlrace_export_symbols lists, so that no program comes to depend on an internal function.
function(mlrace_install_library target name)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/library>" "$<INSTALL_INTERFACE:include>")
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
  set(end "[!A-Za-z0-9_]*")  # Whatever follows a whole name: parameters, or a class's members.
  set(names "$<TARGET_PROPERTY:${target},MLRACE_SYMBOLS>")
  set(symbols "mlrace::$<JOIN:${names},${end}$<SEMICOLON> mlrace::>${end}")
  file(GENERATE OUTPUT "${script}"
    CONTENT "{ global: extern \"C++\" { ${symbols}; }; local: *; };\n")
  target_link_options(${target} PRIVATE
    LINKER:--as-needed "SHELL:-Xlinker \"--version-script=${script}\"")
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} LINK_DEPENDS "${script}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  install(TARGETS ${target} EXPORT mlrace RUNTIME_DEPENDENCY_SET needed DESTINATION lib)
endfunction()

# Exports the named functions and classes of the namespace mlrace.
function(mlrace_export_symbols target)
  set_property(TARGET ${target} APPEND PROPERTY MLRACE_SYMBOLS ${ARGN})
endfunction()

install(EXPORT mlrace NAMESPACE mlrace:: FILE mlrace-config.cmake DESTINATION lib/cmake/mlrace)

# Where scripts/build has fetched it. A wheel depends on uv's own instead.
install(PROGRAMS "${PROJECT_BINARY_DIR}/tools/bin/uv" DESTINATION libexec/mlrace OPTIONAL)

mlrace_provide(share/mlrace
  data/catalogue.toml data/environments data/page data/presets data/prose.txt data/suites
  data/run.schema.json
  workers/python workers/native/common workers/native/on_demand)
configure_file("${CHART_JS}" "${PROJECT_BINARY_DIR}/share/mlrace/chart.min.js" COPYONLY)
install(FILES "${PROJECT_BINARY_DIR}/share/mlrace/chart.min.js" DESTINATION share/mlrace)
# No header of an earlier build may stay behind.
file(REMOVE_RECURSE "${PROJECT_BINARY_DIR}/include")
mlrace_provide_headers(include/mlrace library/mlrace/bundle.hpp library/mlrace/worker.hpp)
