#!/bin/sh
# The host's clipboard. `image` prints the PNG on it, if there is one; `copy` puts standard input there.
has() { command -v "$1" > /dev/null; }

if [ "$1" = copy ]; then
    # These stay behind to serve the text, and must not hold our pipes.
    exec > /dev/null 2>&1
    if has pbcopy; then pbcopy
    elif [ -n "${WAYLAND_DISPLAY:-}" ] && has wl-copy; then wl-copy
    elif [ -n "${DISPLAY:-}" ] && has xclip; then xclip -selection clipboard
    elif [ -n "${TMUX:-}" ]; then tmux load-buffer -w -
    fi
elif has osascript; then
    osascript -e 'the clipboard as «class PNGf»' | LC_ALL=C sed 's/^.*PNGf//; s/[^0-9A-F]*$//' | xxd -r -p
elif [ -n "${WSL_DISTRO_NAME:-}" ] && has powershell.exe; then
    # shellcheck disable=SC2016 # they are PowerShell's variables
    powershell.exe -NoProfile -Command '$bytes = New-Object IO.MemoryStream
        (Get-Clipboard -Format Image).Save($bytes, "Png"); [Convert]::ToBase64String($bytes.ToArray())' | base64 -di
elif [ -n "${WAYLAND_DISPLAY:-}" ] && has wl-paste; then
    wl-paste --type image/png
elif has xclip; then
    xclip -selection clipboard -t image/png -o
fi
