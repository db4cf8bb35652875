#!/bin/sh
# Builds HEAD's package for a release of Debian, in a clean root that mmdebstrap makes.
#
#   packaging/deb.sh bookworm|trixie FOLDER
set -eu
suite=$1
mkdir -p "$2"
folder=$(realpath "$2")
cd "$(dirname "$0")/.."

source=$(mktemp)
trap 'rm "$source"' EXIT
git archive --format=tar --prefix=source/ HEAD > "$source"
chmod a+r "$source"

build="cd /source
cmake --preset release -DBUILD_TESTING=OFF -DGIT_SANDBOX_WERROR=ON -DCPACK_DEBIAN_PACKAGE_RELEASE=1+$suite
cmake --build build/release --parallel $(nproc)
cpack --config build/release/CPackConfig.cmake -B /package
rm -r /package/_CPack_Packages"
mmdebstrap --variant=apt --format=null --dpkgopt=force-unsafe-io --include="$(./install.sh packages) dpkg-dev file" \
    --customize-hook="tar-in $source /" --customize-hook="chroot \"\$1\" sh -ec '$build'" \
    --customize-hook="sync-out /package '$folder'" "$suite" /dev/null
