#!/bin/sh
# A hook of Claude Code's, for the event $1. It tells the agent once of each file that it and the user have both changed.
conflicts=$(grep ': you and the agent changed' /var/lib/git-sandbox/held 2> /dev/null)
told=/var/lib/git-sandbox/told
[ -n "$conflicts" ] || [ -e $told ] || exit 0
[ "$conflicts" != "$(cat $told 2> /dev/null)" ] || exit 0
printf '%s' "$conflicts" > $told
[ -z "$conflicts" ] || jq -n --arg event "$1" --arg files "$conflicts" '{hookSpecificOutput: {hookEventName: $event, additionalContext:
    ("The user has edited the same lines as you. Their version stays in their work tree, and yours is held. Say so to the user:\n" + $files)}}'
