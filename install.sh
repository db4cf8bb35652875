#!/bin/sh
# Sets git-sandbox up on Debian, Ubuntu, or a Mac with Homebrew. It is safe to run again.
#
#   ./install.sh            install missing packages, build, install, and build the image
#   ./install.sh demo       the same, then a real run in a scratch repository, with no API key
#   ./install.sh test       the same set-up, then all the tests
#   ./install.sh program    only build and install, with no engine and no image
#   ./install.sh URL        clone that repository, and install from it
#   ./install.sh uninstall  remove the program, its images, volumes and logins; stored runs stay
#   ./install.sh packages   list the Debian packages that the build needs
#
# PREFIX is where it goes: ~/.local, or /usr/local for root. sudo is used for packages only.
set -eu

action=${1:-install}
build_packages="git ca-certificates cmake ninja-build g++ pkg-config man-db catch2 libgit2-dev libcli11-dev libspdlog-dev
    libtomlplusplus-dev libre2-dev libvectorscan-dev nlohmann-json3-dev libyaml-cpp-dev libpugixml-dev
    libcurl4-openssl-dev libboost-dev libssl-dev libutf8proc-dev zlib1g-dev libarchive-dev libbrotli-dev"
bootstrap_packages="mmdebstrap debian-archive-keyring uidmap"
podman_packages="podman runc containers-storage fuse-overlayfs slirp4netns passt iptables nftables"
test_packages="python3-pytest tmux strace git-lfs openssh-client openssl iproute2 bash-completion zsh fish curl dpkg-dev file"
brew_packages="cmake ninja pkgconf catch2 libgit2 cli11 spdlog fmt tomlplusplus re2 vectorscan nlohmann-json yaml-cpp pugixml boost
    openssl@3 utf8proc libarchive brotli"

say() { printf '\n==> %s\n' "$*"; }
is_root() { [ "$(id -u)" = 0 ]; }
is_mac() { [ "$(uname)" = Darwin ]; }
fail() { echo "$*" >&2 && exit 1; }
compile() { cmake --build build/release --target "$1" --parallel "$(nproc 2> /dev/null || sysctl -n hw.ncpu)"; }
needs_no_engine() { [ "$action" = program ] || docker info > /dev/null 2>&1 || podman info > /dev/null 2>&1; }

install_packages() {
    command -v apt-get > /dev/null || fail "This script needs apt or Homebrew. docs/install.md has the steps for other systems."
    missing=
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null)" = installed ] || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    as_root=sudo
    ! is_root || as_root=
    $as_root apt-get update -qq
    libgit2=$(apt-cache show --no-all-versions libgit2-dev | sed -n 's/^Version: //p')
    dpkg --compare-versions "$libgit2" ge 1.5 ||
        fail "This system is too old: its libgit2 is ${libgit2:-missing}. git-sandbox needs Debian 12, Ubuntu 24.04 or later. Nothing was installed."
    say "Installing with apt:$missing"
    # shellcheck disable=SC2086 # a list of words
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends $missing > /dev/null
}

prepare_debian() {
    packages="$build_packages $bootstrap_packages"
    needs_no_engine || packages="$packages $podman_packages"
    # A rootless engine gets its limits from systemd, over the user's bus.
    needs_bus=
    is_root || [ ! -d /run/systemd/system ] || [ -S "${XDG_RUNTIME_DIR:-}/bus" ] || needs_bus=yes
    [ -z "$needs_bus" ] || packages="$packages dbus-user-session"
    if [ "$action" = test ]; then
        packages="$packages $test_packages"
        command -v npm > /dev/null || packages="$packages npm"
        # As root the tests start both engines, and gVisor.
        ! is_root || packages="$packages $podman_packages runsc"
        ! is_root || command -v dockerd > /dev/null || packages="$packages docker.io"
    fi
    # shellcheck disable=SC2086 # a list of words
    install_packages $packages
    # From Debian 13 on, the client is a package of its own.
    ! command -v dockerd > /dev/null || command -v docker > /dev/null || install_packages docker-cli
    [ -z "$needs_bus" ] || { systemctl --user daemon-reload && systemctl --user start dbus.socket; } ||
        say "Log in again before the first run, so that the engine can apply limits"
}

prepare_mac() {
    command -v brew > /dev/null || fail "This script needs Homebrew, from https://brew.sh."
    [ "$action" != test ] || fail "The tests need Linux."
    needs_no_engine || fail "No container engine answers. Start Docker Desktop, or run \`brew install colima docker && colima start\`."
    say "Installing with Homebrew"
    # shellcheck disable=SC2086 # a list of words
    HOMEBREW_NO_INSTALL_UPGRADE=1 brew install --quiet $brew_packages
    # macOS has a libarchive with no headers, so Homebrew keeps its own apart.
    CMAKE_PREFIX_PATH=$(brew --prefix):$(brew --prefix libarchive)
    export CMAKE_PREFIX_PATH
}

# Takes a folder's name, and packages.
fetch_for_tests() {
    state=/var/tmp/git-sandbox-tests
    is_root || state=$state-$(id -u)
    folder=${GIT_SANDBOX_TEST_STATE:-$state}/$1
    shift
    if [ ! -d "$folder/bin" ] && command -v micromamba > /dev/null; then
        say "Fetching from conda-forge, for the tests: $*"
        micromamba create -y -q -p "$folder" -c conda-forge "$@" > /dev/null
    fi
}

uninstall() {
    PATH=$prefix/bin:$PATH
    command -v git-sandbox > /dev/null || fail "git-sandbox is not installed in $prefix. Set PREFIX to where it is."
    consent=--yes
    [ ! -t 0 ] || consent=
    for engine in docker podman; do
        if $engine info > /dev/null 2>&1; then
            (cd / && git-sandbox --engine $engine disk --prune --all ${consent:+"$consent"})
        elif command -v $engine > /dev/null; then
            echo "$engine does not answer, so whatever git-sandbox has there stays." >&2
        fi
    done
    rm -rf "${XDG_CACHE_HOME:-$HOME/.cache}/git-sandbox" "${XDG_STATE_HOME:-$HOME/.local/state}/git-sandbox" "$prefix/share/doc/git-sandbox" \
        "$prefix/share/git-sandbox"
    rm -f "$prefix/bin/git-sandbox" "$prefix/bin/git-sandbox-claude" "$prefix/bin/git-sandbox-codex" \
        "$prefix/share/man/man1/git-sandbox.1" "$prefix/share/bash-completion/completions/git-sandbox" \
        "$prefix/share/zsh/vendor-completions/_git-sandbox" "$prefix/share/fish/vendor_completions.d/git-sandbox.fish"
    say "Removed. Your own config file stays, and so do each repository's runs, in .git/sandbox and refs/sandbox."
}

if is_root; then prefix=${PREFIX:-/usr/local}; else prefix=${PREFIX:-$HOME/.local}; fi
case $action in
install | demo | test | program) ;;
packages)
    echo "$build_packages" | xargs
    exit
    ;;
uninstall)
    uninstall
    exit
    ;;
*/* | *:*)
    is_mac || install_packages git ca-certificates
    clone=$(mktemp -d)
    trap 'rm -rf "$clone"' EXIT
    git clone -q --depth 1 -- "$action" "$clone"
    sh "$clone/install.sh" "${2:-install}"
    exit
    ;;
*) sed -n '2,12s/^# \{0,1\}//p' "$0" >&2 && exit 2 ;;
esac

cd "$(dirname "$0")"
if is_mac; then prepare_mac; else prepare_debian; fi

say "Building, and installing in $prefix"
cmake --preset release > /dev/null
case $action in
test) compile all ;;
program) compile git-sandbox ;;
*)
    compile build-image
    # Side by side. In a pipe, unlike in the background, Ctrl-C reaches both.
    build/release/build-image | compile git-sandbox
    ;;
esac
cmake --install build/release --prefix "$prefix" > /dev/null
case :$PATH: in
*:"$prefix/bin":*) ;;
*) say "Add $prefix/bin to your PATH" && PATH=$prefix/bin:$PATH ;;
esac

if [ "$action" = test ]; then
    # Reftable needs git 2.48.
    fetch_for_tests new-git git
    fetch_for_tests forges gh glab
    ! is_root || fetch_for_tests kubernetes kubernetes-server=1.34 kubernetes-client=1.34 etcd
    say "Testing"
    exec ctest --test-dir build/release --verbose --parallel 2
fi
[ "$action" != program ] || exit 0
say "Checking the image"
(cd / && git sandbox image build)
[ "$action" != demo ] || docs/demo.sh
