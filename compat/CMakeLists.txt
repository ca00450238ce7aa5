mlrace_provide_headers(include/mlrace include/frozen_names.hpp)
foreach(folder core protocol worker)
  file(GLOB headers "include/${folder}/*.hpp")
  mlrace_provide_headers(include/mlrace/${folder} ${headers})
endforeach()

# Programs may spell these headers as "core/plan.hpp".
target_include_directories(mlrace_worker INTERFACE "$<INSTALL_INTERFACE:include/mlrace>")

target_sources(mlrace_worker PRIVATE changed_functions.cpp)
mlrace_export_symbols(mlrace_worker
  # core/files.hpp
  folder_size last_system_error make_folder read_text_file require_writable user_path write_file
  # core/text.hpp
  contains count_of display_width enumerate is_utf8 join lowercase printable shell_quote shorten
  split suggest trim
  # core/units.hpp
  format_bytes format_duration format_number
  parse_bytes parse_duration parse_fraction parse_integer parse_percentage
  # protocol/tensor_file.hpp
  TensorFile format_shape write_tensors)
# The library itself calls only some of them.
set_property(TARGET mlrace_worker PROPERTY
  LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,mlrace_formats,mlrace_support")
