#!/bin/sh
# Runs in a container that has the tool store and no work tree.
#   MANAGER list SOURCE...                                 prints "id ID", then "SOURCE VERSION" for each version
#   MANAGER install SOURCE VERSION FOLDER SETUP PROGRAM... installs that, and links its programs in FOLDER/bin
set -eu
store=/opt/tools
manager=$store/.mise/$1
export MISE_DATA_DIR=$store/.data MISE_CACHE_DIR=$store/.cache MISE_NO_CONFIG=1 MISE_YES=1 MISE_EXPERIMENTAL=1
export MISE_USE_VERSIONS_HOST=0 MISE_DISABLE_UPDATE_WARNING=1 MISE_NPM_PACKAGE_MANAGER=npm NO_COLOR=1

mise() {
    if [ ! -d "$manager" ]; then
        echo "fetching mise" >&2
        rm -rf "$store/.mise" && mkdir -p "$manager.new"
        archive=$(cd /tmp && npm pack --loglevel=error "@jdxcode/mise-linux-$(node -p process.arch)@${manager##*/}")
        tar -xzf "/tmp/$archive" -C "$manager.new"
        mv "$manager.new" "$manager"
    fi
    "$manager/package/bin/mise" "$@"
}

apt_as_user() {
    mkdir -p /tmp/apt/lists/partial /tmp/apt/archives/partial
    program=$1
    shift
    "$program" -o Dir::State::lists=/tmp/apt/lists -o Dir::Cache=/tmp/apt -o Debug::NoLocking=1 "$@"
}

list() {
    [ -s $store/id ] || cat /proc/sys/kernel/random/uuid > $store/id
    echo "id $(cat $store/id)"
    for source; do
        case $source in
        apt:*)
            apt_as_user apt-get update >&2
            apt_as_user apt-cache policy "${source#apt:}" | sed -n 's/^ *Candidate: \([0-9.]*\).*/\1/p' > /tmp/versions
            ;;
        *) mise ls-remote "$source" > /tmp/versions ;;
        esac
        sed "s|^|$source |" /tmp/versions
    done
}

install() {
    source=$1 version=$2 folder=$3 setup=$4
    shift 4
    case $source in
    apt:*)
        home=$store/.data/apt/${source#apt:}-$version
        mkdir -p "$home"
        apt_as_user apt-get update
        apt_as_user apt-get install -y --download-only --no-install-recommends "${source#apt:}"
        # Only what needs no place of its own in the system. A set-up can take more from there.
        find /tmp/apt/archives -name '*_all.deb' -exec dpkg-deb --extract {} "$home" ';'
        ;;
    *)
        mise install "$source@$version"
        home=$(mise where "$source@$version")
        rm -rf "$MISE_DATA_DIR/conda-packages" "$home/share/doc"
        ;;
    esac
    cd "$home"
    sh -ec "$setup"
    [ $# -gt 0 ] || set -- "$(mise bin-paths "$source@$version" | sed "s|^$home/||")/*"
    mkdir -p "$folder/bin"
    ln -sfn "$home" "$folder/home"
    # shellcheck disable=SC2068 # they are patterns
    for program in $@; do
        [ ! -e "$program" ] || ln -sf "$home/$program" "$folder/bin/"
    done
    [ -n "$(ls "$folder/bin")" ] || { echo "its package has no program" >&2 && exit 1; }
}

action=$2
shift 2
case $action in
list) list "$@" ;;
install) install "$@" >&2 ;;
esac
