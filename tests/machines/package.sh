#!/bin/sh
# Installs git-sandbox in a clean root of a Debian release, runs the demo there, and says how long that took. As root.
# It takes a package, with all that it recommends, or else builds this checkout's HEAD.
#
#   tests/machines/package.sh bookworm|trixie [FILE.deb]
# shellcheck disable=SC2016 # other shells expand them
set -eu
root=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
mmdebstrap --quiet --variant=apt --include=ca-certificates,mount "$1" "$root"
if [ $# = 2 ]; then
    cp "$2" "$root/package.deb"
    demo='apt-get update -qq; apt-get install -qqy /package.deb > /dev/null; /usr/share/git-sandbox/demo.sh'
else
    git -C "$(dirname "$0")/../.." archive --prefix=source/ HEAD | tar -x -C "$root"
    demo='/source/install.sh demo'
fi
cp -RL /usr/local/share/ca-certificates "$root/usr/local/share"
mkdir -p "$root/root/.config/git-sandbox"
echo 'image.source = "bootstrap"' > "$root/root/.config/git-sandbox/config.toml"
printf '#!/bin/sh\nexit 101\n' > "$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"

inside='update-ca-certificates > /dev/null
start=$(date +%s)
'$demo'
echo "To the end of the demo, apt included: $(($(date +%s) - start)) s"'

# An engine cannot start a container from a mere chroot.
unshare --mount --pid --fork sh -ec 'mount --bind "$0" "$0"; cd "$0"
    mount -t proc proc proc; mount --rbind /sys sys; mount --rbind /dev dev; mount -t tmpfs run run
    pivot_root . mnt; umount -l /mnt
    exec env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive sh -ec "$1"' "$root" "$inside"
