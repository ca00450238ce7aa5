# The package `mlrace`. build/python has the layout of the wheel, with links in place of copies.
set(package "${PROJECT_BINARY_DIR}/python/mlrace")
file(GLOB files CONFIGURE_DEPENDS mlrace/*.py)
file(MAKE_DIRECTORY "${package}")
foreach(item IN LISTS files ITEMS "${PROJECT_BINARY_DIR}/bin")
  cmake_path(GET item FILENAME name)
  file(RELATIVE_PATH target "${package}" "${item}")
  file(CREATE_LINK "${target}" "${package}/${name}" SYMBOLIC)
endforeach()

# Its bundles are built for a wheel, and for the tests with the Python that runs them.
if(NOT SKBUILD)
  if(NOT MLRACE_TESTS OR MLRACE_SANITIZE)
    return()
  endif()
  set(Python_EXECUTABLE "${PROJECT_SOURCE_DIR}/build/tools/bin/python")
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(Python_VERSION VERSION_LESS 3.10)  # Too old for nanobind. The rest of the package works.
  return()
endif()
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS native.cpp)
target_include_directories(_native PRIVATE ../src)
target_link_libraries(_native PRIVATE mlrace_bundle fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(_native PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/lib")
if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION .)
endif()
