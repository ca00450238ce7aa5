# shellcheck shell=bash disable=SC2034 # The other scripts use these variables.
# Shared by the scripts: installs what this machine lacks.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/build/tools

# Debian's packages, by what needs them. The Python headers and g++ are also what torch-compile
# builds its kernels with.
llvm=22
build_packages=(
  ca-certificates cmake g++ ninja-build pkg-config python3-dev python3-venv
  libboost-dev libcli11-dev libcsv-dev libexif-dev libfmt-dev libhwloc-dev libhwy-dev libjs-chart.js
  libre2-dev libsndfile1-dev libsoxr-dev libsqlite3-dev libsqlitecpp-dev libstb-dev
  libcurl4-openssl-dev libtomlplusplus-dev libutf8proc-dev libxxhash-dev nlohmann-json3-dev
  libgif-dev libspng-dev libtiff-dev libturbojpeg0-dev libwebp-dev
)
test_packages=("${build_packages[@]}" libgmock-dev libgtest-dev)
lint_packages=("${test_packages[@]}" "clang-format-$llvm" "clang-tidy-$llvm" shellcheck)
fuzz_packages=("${test_packages[@]}" "clang-$llvm" "libclang-rt-$llvm-dev")

say() { printf '==> %s\n' "$*" >&2; }
die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Installs those of the Debian packages that are missing. Without apt it can only name them.
need_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    say "There is no apt here. If a step fails, install your system's equivalents of: $*"
    return
  fi
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | sort -u) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  local as_root=()
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing with apt: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs a requirements file into build/tools, unless it is installed as it stands.
need_tools() {
  local file=$root/scripts/$1 python=python3
  if [[ ! -x $tools/bin/pip ]]; then
    [[ ! -x /usr/bin/python3 ]] || python=/usr/bin/python3
    "$python" -m venv --clear "$tools"
  fi
  cmp -s "$file" "$tools/$1" && return
  say "Installing into build/tools: $(grep -v '^#' "$file" | xargs)"
  "$tools/bin/pip" install -q -r "$file" >&2
  cp "$file" "$tools/$1"
}

# Debian 12 has no actionlint. Where micromamba is at hand, this installs conda-forge's.
need_actionlint() {
  PATH=$PATH:$root/build/actionlint/bin
  if ! command -v actionlint >/dev/null && command -v micromamba >/dev/null; then
    say "Installing into build/actionlint: actionlint"
    micromamba create -q -y -p "$root/build/actionlint" -c conda-forge actionlint=1.7.12 >&2
  fi
}

# The C++ files that are formatted and linted.
cpp_files() {
  find benchmarks examples library python src tests workers -name '*.cpp' -o -name '*.hpp' | sort
}

# The pinned release of an LLVM program, or else whichever is installed.
llvm_program() { command -v "$1-$llvm" || echo "$1"; }

# Makes build/ ready for the preset `default`, `release` or `test`, with all that it needs.
configure() {
  need_packages "${build_packages[@]}"
  need_tools requirements.txt

  cd "$root"
  local setting=MLRACE_QUICK:BOOL=ON
  [[ $1 != test ]] || setting=MLRACE_TESTS:BOOL=ON
  [[ $1 != release ]] || setting=MLRACE_QUICK:BOOL=OFF
  if [[ ! -f build/build.ninja ]] || ! grep -q "^$setting" build/CMakeCache.txt; then
    cmake --preset "$1" --log-level=WARNING >&2
  fi
}

# Builds a preset that is configured. It installs nothing, so apt may run meanwhile.
compile() {
  cmake --build --preset "$1" --parallel "$(nproc)" >&2
  ln -sf ../../tools/bin/uv build/libexec/mlrace/uv
}

build() {
  configure "$1"
  say "Building"
  compile "$1"
}
