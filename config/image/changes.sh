#!/bin/bash
# For an engine that cannot see the host's files. Lists the folders as NEXT, and prints what differs from the listing
# SINCE, as a compressed tar. Its last three members name the paths that are changed, gone and unread.
#   start|step|end SINCE NEXT NAMES FOLDER...
# A folder with one of the NAMES, which has one a line, stays here where git ignores it.
set -efuo pipefail
export LC_ALL=C PATH=/usr/bin:/bin
moment=$1 since=$2 next=$3 is_named=(-false)
while read -r name; do [ -z "$name" ] || is_named+=(-o -name "$name"); done <<< "$4"
shift 4
mkdir -p /var/lib/git-sandbox/transfer
cd /var/lib/git-sandbox/transfer

# Status 1 is for a file that went meanwhile, or cannot be read.
look() {
    find "${folders[@]}" -type d \( "${is_named[@]}" \) -execdir timeout 10 git -c core.fsmonitor=false check-ignore -q {} \; -prune \
        -o "$@" 2> /dev/null || [ $? = 1 ]
}
paths() { cut -z -d ' ' -f 6- "$@" | sort -z; }
folders=("$@")

: > .unread
if [ "$moment" = end ]; then
    look ! -type l ! -readable -exec chmod u+rX {} \;
    look ! -type l ! -readable -print0 > .unread
fi
look ! -type s -printf '%y %m %i %s %C@ %p\0' | sort -z > "$next"
[ "$moment" != start ] || exit 0

if [ -f "$since" ]; then
    paths "$since" > old
    paths "$next" | comm -z -23 old - > .gone
else
    since=/dev/null
    printf 'all\0' > .gone
fi
comm -z -13 "$since" "$next" | paths > .changed
find . -name 'listing-*' ! -name "$next" ! -name "${since##*/}" -delete
# A file that is written in the same tick of the clock as it was listed must be read after that.
sleep 0.01
sed -z 's/^/./' .changed > members
tar -c -I 'gzip -1' --null --no-recursion --hard-dereference --sparse --ignore-failed-read -C / -T "$PWD/members" -C "$PWD" .changed .gone .unread
