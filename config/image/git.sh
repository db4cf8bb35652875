#!/bin/sh
# Stands before git where folders are pinned, to explain why `git mv` cannot cross them.
PATH=$(printf %s "$PATH" | sed 's|/run/git-sandbox/in/bin:||g')
case " $* " in
*" mv "*) ;;
*) exec git "$@" ;;
esac
{ errors=$(LC_ALL=C git "$@" 2>&1 >&3) && status=0 || status=$?; } 3>&1
[ -z "$errors" ] || printf '%s\n' "$errors" >&2
case $errors in
*"Invalid cross-device link"*)
    echo "hint: git-sandbox mounts each folder that holds a masked or protected file, and git cannot rename across its edge" >&2
    echo "hint: use \`mv FROM TO && git add -A FROM TO\`, which does the same" >&2
    ;;
*"Device or resource busy"*)
    echo "hint: git-sandbox keeps a masked or protected file in its place, and so each folder above it" >&2
    echo "hint: move the folder's other files with \`mv\` and \`git add -A\`, and leave that file for the user to move" >&2
    ;;
esac
exit "$status"
