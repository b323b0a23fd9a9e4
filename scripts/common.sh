# shellcheck shell=bash
# Installing and building, for the scripts that source this file. A Mac runs it with bash 3.2.
# shellcheck disable=SC2034  # The package lists are read by those scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ $OSTYPE == darwin* ]]; then cores=$(sysctl -n hw.ncpu); else cores=$(nproc); fi

toolchain_packages=(g++ cmake ninja-build)
build_packages=("${toolchain_packages[@]}" pkg-config libssh-dev libssl-dev libxxhash-dev libmimalloc-dev
  libzstd-dev libarchive-dev libfmt-dev libspdlog-dev nlohmann-json3-dev libtomlplusplus-dev
  libcli11-dev libutf8proc-dev libpugixml-dev libcurl4-openssl-dev zlib1g-dev openssh-client)
brew_packages=(cli11 cmake curl fmt libarchive libssh ninja nlohmann-json openssl@3 pkgconf pugixml
  spdlog tomlplusplus utf8proc xxhash zstd)
conda_libraries=(libssh libcurl openssl 'libarchive=*=lgpl*' xxhash zstd fmt 'spdlog>=1.15'
  tomlplusplus mimalloc nlohmann_json cli11 libutf8proc pugixml zlib)
# What bench/sshd.py needs.
sshd_packages=(python3 openssh-client openssh-server libnss-wrapper)

say() { printf '%s\n' "$*" >&2; }

# Prints those of the named packages that no installed package is, or provides.
missing_packages() {
  local present package
  present=$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides} \n' |
    sed -n 's/^installed//p' | tr ',\n' '  ')
  for package in "$@"; do
    [[ $present == *" $package "* ]] || echo "$package"
  done | sort -u
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# The package would listen on port 22, now and at every boot. Its service honours this marker.
keep_system_sshd_off() {
  local marker=/etc/ssh/sshd_not_to_be_run
  [[ ! -e /usr/sbin/sshd ]] || return 0
  say "Only private SSH servers are needed; $marker keeps the system's one off."
  as_root mkdir -p /etc/ssh
  as_root tee "$marker" >/dev/null \
    <<<"Written by stage's scripts. Remove this file to let the system's sshd start."
}

# install_with_brew FORMULA...
install_with_brew() {
  command -v brew >/dev/null || { say "This needs Homebrew: see https://brew.sh" && return 1; }
  local prefix name
  prefix=$(brew --prefix)
  for name in "$@"; do
    [[ -e $prefix/opt/$name ]] || brew install "$name" </dev/null >&2
  done
  # Homebrew keeps these two out of the usual search, as macOS has older ones.
  export CMAKE_PREFIX_PATH=$prefix/opt/libarchive:$prefix/opt/curl:$prefix
}

# Takes Debian's names. A Mac gets what the build needs, whatever is named.
install_packages() {
  if [[ $OSTYPE == darwin* ]]; then
    install_with_brew "${brew_packages[@]}"
    return
  fi
  # On other systems, CMake names what is missing.
  command -v dpkg-query >/dev/null || return 0
  local package
  local -a missing=()
  for package in $(missing_packages "$@"); do missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    say "Packages are missing. Have an administrator run: apt-get install ${missing[*]}"
    return 1
  fi
  say "Installing ${missing[*]}"
  if [[ " ${missing[*]} " == *" openssh-server "* ]]; then keep_system_sshd_off; fi
  local -a apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  # One broken third-party source fails the update, yet need not stop the install.
  as_root "${apt[@]}" update </dev/null >&2 || say "Going on with the package lists at hand."
  as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2
}

# What BUILD_TESTING=ON and the tests need, and any other packages named.
install_test_packages() {
  local -a listed
  read -r -a listed <<<"$(sed 's/#.*//' "$root/tests/packages.txt" | tr '\n' ' ')"
  install_packages "${build_packages[@]}" libgtest-dev libgmock-dev librapidcheck-dev \
    "${listed[@]}" "$@"
}

# conda_prefix FOLDER PACKAGE...: installs them there from conda-forge, unless that is done.
conda_prefix() {
  local prefix=$1
  shift
  [[ ! -f $prefix/conda-meta/history ]] || return 0
  command -v micromamba >/dev/null || { say "This needs micromamba on the PATH." && return 1; }
  say "Installing into $prefix from conda-forge"
  quietly micromamba create --yes --prefix "$prefix" --channel conda-forge "$@" ||
    { rm -rf "$prefix" && return 1; }
}

# Puts programs that Debian lacks at the end of the PATH. Their tests are skipped without micromamba.
use_conda_tools() {
  local package prefix
  for package in "$@"; do
    prefix=$root/build-tools/$package
    if command -v micromamba >/dev/null; then conda_prefix "$prefix" "$package"; fi
    PATH+=:$prefix/bin
  done
}

# Debian's restic lacks the flags that make it fastest.
use_newest_restic() {
  conda_prefix "$root/build-tools/restic" restic
  PATH=$root/build-tools/restic/bin:$PATH
}

# configure SOURCE BUILD [CMAKE_ARG...]
configure() {
  local source=$1 build=$2
  shift 2
  if [[ ! -f $build/CMakeCache.txt ]]; then
    if command -v ninja >/dev/null; then set -- -G Ninja "$@"; fi
    if command -v ccache >/dev/null; then set -- -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "$@"; fi
  fi
  cmake -S "$source" -B "$build" --log-level=WARNING "$@"
}

# Shows a command's output only if it fails, and leaves stdin and stdout to the caller.
quietly() {
  local output
  output=$("$@" </dev/null 2>&1) && return 0
  say "$output"
  return 1
}

# build_quietly SOURCE BUILD TARGET [CMAKE_ARG...]. A folder that is configured keeps its settings.
build_quietly() {
  local source=$1 build=$2 target=$3
  shift 3
  mkdir -p "$build"
  # Both ends of `scripts/run ls ... | scripts/run push ...` would build at once. A Mac has no
  # flock command.
  exec 9<"$build"
  perl -e 'flock STDIN, 2' <&9
  if [[ ! -f $build/build.ninja && ! -f $build/Makefile ]]; then
    say "Building $target for the first time."
    quietly configure "$source" "$build" "$@"
  fi
  quietly cmake --build "$build" --target "$target" --parallel "$cores"
  exec 9<&-
}

build_stage() {
  build_quietly "$root" "$root/build" stage -DBUILD_TESTING=OFF
}

# exec_python FILE [ARG...], with the repository's modules importable.
exec_python() {
  PYTHONPATH=$root exec python3 -B "$@"
}
