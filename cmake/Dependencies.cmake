find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.85)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy>=1.0)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.5)
pkg_check_modules(media REQUIRED IMPORTED_TARGET
  libexif libgif libtiff-4 libturbojpeg libwebp libwebpdemux sndfile soxr spng stb)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc>=2.5)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)

find_path(LIBCSV_INCLUDE_DIR csv.h REQUIRED)
find_library(LIBCSV_LIBRARY csv REQUIRED)
# The report carries a copy, so that it works offline.
find_file(CHART_JS chart.min.js REQUIRED
  PATH_SUFFIXES share/javascript/chart.js share/nodejs/chart.js/dist DOC "Chart.js 3")
