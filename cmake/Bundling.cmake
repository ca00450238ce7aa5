# An installation carries the shared libraries that a plain Linux lacks, so that it runs where none
# of the build's packages are.

set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/../lib;$ORIGIN/../../lib")
# Unlike a RUNPATH, an RPATH also serves those libraries' own dependencies.
add_link_options(LINKER:--disable-new-dtags)

function(mlrace_install_dependencies)
  # The parts of glibc work only with the very release that they came with.
  install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib
    PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+|mlrace_.*))\\.so")
endfunction()
