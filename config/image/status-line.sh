#!/bin/sh
# Claude Code's status line: the sandbox's mark, then the line of the first of these settings files that has one.
printf '\033[7m sandbox \033[0m '
refused=$(tail -n 1 /run/git-sandbox/in/refused 2> /dev/null)
[ -z "$refused" ] || printf '\033[33mrefused %s (git sandbox allow)\033[0m ' "$refused"
held=$(head -n 1 /var/lib/git-sandbox/held 2> /dev/null)
[ -z "$held" ] || printf '\033[33mheld %s (git sandbox status)\033[0m ' "${held%%: *}"
for file; do
    command=$(jq -r '.statusLine.command // empty' "$file" 2> /dev/null)
    [ -z "$command" ] || { bash -c "$command"; break; }
done
exit 0
