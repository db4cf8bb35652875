#!/bin/sh
# Installs a package in a clean root of its Debian release, with all that it recommends, and runs the demo there. As root.
#
#   tests/machines/package.sh bookworm|trixie FILE.deb
# shellcheck disable=SC2016 # other shells expand them
set -eu
root=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
mmdebstrap --quiet --variant=apt --include=ca-certificates,mount "$1" "$root"
cp "$2" "$root/package.deb"
cp -RL /usr/local/share/ca-certificates "$root/usr/local/share"
mkdir -p "$root/root/.config/git-sandbox"
echo 'image.source = "bootstrap"' > "$root/root/.config/git-sandbox/config.toml"
printf '#!/bin/sh\nexit 101\n' > "$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"

inside='update-ca-certificates > /dev/null
start=$(date +%s)
apt-get update -qq
apt-get install -qqy /package.deb > /dev/null
/usr/share/git-sandbox/demo.sh
echo "From the package to the end of the demo: $(($(date +%s) - start)) s"'

# An engine cannot start a container from a mere chroot.
unshare --mount --pid --fork sh -ec 'mount --bind "$0" "$0"; cd "$0"
    mount -t proc proc proc; mount --rbind /sys sys; mount --rbind /dev dev; mount -t tmpfs run run
    pivot_root . mnt; umount -l /mnt
    exec env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive sh -ec "$1"' "$root" "$inside"
