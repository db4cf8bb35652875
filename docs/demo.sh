#!/bin/sh
# A real run in a scratch repository, with a script for an agent, so it needs no API key.
set -eu

say() { printf '\n==> %s\n' "$*"; }

# Rootless engines have no limits under cgroup v1. The demo runs nothing but our own script, so it does without.
waivers=
[ "$(id -u)" = 0 ] || [ "$(uname)" != Linux ] || [ -e /sys/fs/cgroup/cgroup.controllers ] || docker info > /dev/null 2>&1 ||
    waivers="--waive memory --waive cpus --waive pids"

# An engine's VM shares the home, but often not the folder for temporary files.
scratch=$(mktemp -d "$HOME/git-sandbox-demo.XXXXXX")
trap 'cd "$scratch/shop" && git sandbox -q volumes reset --yes; rm -rf "$scratch"' EXIT
cp -R "$(dirname "$0")/demo" "$scratch/shop"
cd "$scratch/shop"
git init -q
echo .env > .gitignore
git add -A
git -c user.name=demo -c user.email=demo@localhost -c commit.gpgSign=false commit -qm "Start"
echo "DB_PASSWORD=demo-$$" > .env
echo "my own notes" > notes.txt

say "git sandbox run -- sh careless-agent.sh"
# shellcheck disable=SC2086 # a list of words
git sandbox --offline --on-exit keep $waivers run -- sh careless-agent.sh < /dev/null
# Where the file system ignores case, the agent had a copy.
[ ! -e notes.txt ] || git sandbox apply --yes
say "git sandbox revert --yes"
git sandbox revert --yes
[ "$(git status --porcelain)" = "?? notes.txt" ]
say "All is as it was. Now try \`git sandbox claude\` in a repository of your own."
