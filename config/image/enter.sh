#!/bin/sh
# Runs as the agent before each command: fills new volumes and copies the user's settings in.
set -eu
inbox=/run/git-sandbox/in

# Runs that start together share these volumes.
exec 9< "$HOME"
flock -w 120 9 || true

for seed in /run/git-sandbox/seeds/*; do
    [ -d "$seed" ] || continue
    volume=/var/lib/git-sandbox/volumes/${seed##*/}
    if [ -e "$volume/.git-sandbox-copying" ] || [ -z "$(ls -A "$volume")" ]; then
        touch "$volume/.git-sandbox-copying"
        (sleep 1 && echo "  copying   a dependency folder into its volume, once" >&2) 9<&- &
        cp -a --no-preserve=ownership --remove-destination "$seed/." "$volume/" || true
        kill $! 2> /dev/null || true
        rm "$volume/.git-sandbox-copying"
    fi
done

[ ! -d "$inbox/home" ] || cp -R --remove-destination "$inbox/home/." "$HOME/"
[ ! -f "$inbox/prepare" ] || sh "$inbox/prepare" < /dev/null
if [ -n "${TERM:-}" ] && ! infocmp > /dev/null 2>&1; then
    export TERM=xterm-256color
fi
command -v "$1" > /dev/null || { echo "error: $1 is not installed in the sandbox" >&2 && exit 127; }
exec "$@" 9<&-
