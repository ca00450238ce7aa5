# One library for each folder. A folder uses only the layers below its own.
function(mlrace_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/program/[^/]+$")
  list(FILTER sources EXCLUDE REGEX "/workloads/.+_task\\.cpp$")
  add_library(mlrace_${folder} STATIC ${sources})
  target_include_directories(mlrace_${folder} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_definitions(mlrace_${folder} PRIVATE MLRACE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(mlrace_${folder} PUBLIC ${ARGN})
  mlrace_batch(mlrace_${folder})
endfunction()

# Foundation
mlrace_library(support fmt::fmt nlohmann_json::nlohmann_json PkgConfig::utf8proc
  PkgConfig::xxhash ${CMAKE_DL_LIBS})
mlrace_library(domain mlrace_support)
mlrace_library(stats Boost::headers)
mlrace_library(machine mlrace_domain PkgConfig::highway PkgConfig::hwloc Threads::Threads)
mlrace_library(process mlrace_machine)
mlrace_library(formats mlrace_support)
mlrace_library(heads mlrace_support)
mlrace_library(protocol mlrace_process mlrace_formats)
# The installed libraries take parts of these in.
set_target_properties(mlrace_support mlrace_domain mlrace_formats mlrace_heads
  PROPERTIES POSITION_INDEPENDENT_CODE ON)
# A ceiling must not depend on the build type. Highway includes this file once for each CPU.
set_source_files_properties(machine/cpu_kernels.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
# This one loops over every value of a tensor.
set_source_files_properties(formats/element_type.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)

# Rules
mlrace_library(agreement mlrace_domain mlrace_formats)
mlrace_library(tasks mlrace_agreement mlrace_stats)
# Planning and reports need a task's definition, and nothing else of its folder.
file(GLOB definitions CONFIGURE_DEPENDS workloads/*/*_task.cpp)
target_sources(mlrace_tasks PRIVATE ${definitions})
mlrace_library(data mlrace_domain mlrace_formats)
mlrace_library(quality mlrace_agreement mlrace_data mlrace_heads mlrace_stats)

# Stages
mlrace_library(plan mlrace_models tomlplusplus::tomlplusplus)
mlrace_library(models mlrace_provision PkgConfig::re2)
mlrace_library(provision mlrace_protocol mlrace_tasks)
mlrace_library(race mlrace_protocol mlrace_tasks)
mlrace_library(serving mlrace_race PkgConfig::curl)
mlrace_library(store mlrace_domain SQLiteCpp)
mlrace_library(analysis mlrace_tasks)
mlrace_library(report mlrace_analysis)

# Workloads
mlrace_library(workloads mlrace_plan mlrace_quality mlrace_serving)

# Use cases
mlrace_library(run mlrace_workloads mlrace_store mlrace_report)
mlrace_library(tune mlrace_run mlrace_bundle)
mlrace_library(serve mlrace_formats mlrace_heads Boost::headers Threads::Threads)
target_include_directories(mlrace_serve PUBLIC "${PROJECT_SOURCE_DIR}/library")
mlrace_library(explain mlrace_run)
mlrace_library(cluster mlrace_run)
mlrace_library(exchange mlrace_tasks PkgConfig::re2 "${LIBCSV_LIBRARY}")
target_include_directories(mlrace_exchange SYSTEM PRIVATE "${LIBCSV_INCLUDE_DIR}")

# Front
mlrace_library(app mlrace_tune mlrace_explain mlrace_cluster mlrace_exchange)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(mlrace ${cli_sources})
target_compile_definitions(mlrace PRIVATE MLRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mlrace PRIVATE mlrace_app CLI11::CLI11)
set_target_properties(mlrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
install(TARGETS mlrace RUNTIME_DEPENDENCY_SET needed DESTINATION bin)
mlrace_batch(mlrace)

add_executable(worker-keeper process/program/worker_keeper.cpp)
target_link_libraries(worker-keeper PRIVATE mlrace_process)
target_link_options(worker-keeper PRIVATE LINKER:--as-needed)
set_target_properties(worker-keeper PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/mlrace")
install(TARGETS worker-keeper RUNTIME_DEPENDENCY_SET needed DESTINATION libexec/mlrace)
add_dependencies(mlrace worker-keeper)

add_executable(mlrace-serve serve/program/http_server.cpp serve/program/main.cpp)
target_link_libraries(mlrace-serve PRIVATE mlrace_serve mlrace_bundle)
target_link_options(mlrace-serve PRIVATE LINKER:--as-needed)
set_target_properties(mlrace-serve PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/mlrace")
install(TARGETS mlrace-serve RUNTIME_DEPENDENCY_SET needed DESTINATION libexec/mlrace)
add_dependencies(mlrace mlrace-serve)

# These are split so that a change to one file is quick to rebuild.
set_target_properties(mlrace_models mlrace_report PROPERTIES UNITY_BUILD_BATCH_SIZE 9)
set_source_files_properties(cli/dispatch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

mlrace_optimise_lightly(
  mlrace mlrace_analysis mlrace_app mlrace_cluster mlrace_data mlrace_domain mlrace_exchange
  mlrace_explain mlrace_formats mlrace_machine mlrace_models mlrace_plan mlrace_process
  mlrace_protocol mlrace_provision mlrace_race mlrace_report mlrace_run mlrace_store mlrace_tasks
  mlrace_tune mlrace_workloads)
