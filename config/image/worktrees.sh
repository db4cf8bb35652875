#!/bin/sh
# The agent's worktrees outlast the container. `restore` makes those of earlier runs, before the agent starts.
# `save` is init's last act, and moves those that are not in the copy into the git directory, where the host finds them.
PATH=/usr/local/bin:/usr/bin:/bin
inbox=/run/git-sandbox/in
cd "$GIT_SANDBOX_TOP" || exit
git_dir=$PWD/.git

git() { command git -c core.hooksPath=/dev/null "$@"; }

path_of() { sed 's|/\.git$||' "$1/gitdir"; }

make_worktree() (
    { read -r ref && read -r head && read -r tree; } < "$1/facts"
    path=$(cat "$1/path")
    git worktree add -q --detach --no-checkout -- "$path" "$head" && cd "$path" &&
        { [ -z "$ref" ] || { git update-ref "$ref" "$head" && git symbolic-ref HEAD "$ref"; }; } &&
        git read-tree -u --reset "$tree" && git reset -q &&
        { [ ! -d "/run/git-sandbox/worktrees/${1##*/}" ] || cp -a "/run/git-sandbox/worktrees/${1##*/}/." .; }
)

restore() {
    for wanted in "$inbox"/worktrees/[0-9]*; do
        marker=$git_dir/restored-${wanted##*/}
        if [ ! -d "$wanted" ] || [ -e "$marker" ]; then continue; fi
        if make_worktree "$wanted"; then
            : > "$marker"
        else
            echo "warning: an earlier run's worktree could not be made again, and stays with that run" >&2
            git worktree remove --force -- "$(cat "$wanted/path")" 2> /dev/null
        fi
    done
}

save() {
    for worktree in "$git_dir"/worktrees/*; do
        [ -d "$worktree" ] || continue
        path=$(path_of "$worktree")
        if [ ! -f "$path/.git" ]; then
            rm -rf "$worktree"
        elif [ "${path#"$PWD"/}" = "$path" ] && [ "${path%/*}" != "${GIT_SANDBOX_BESIDE:-none}" ]; then
            copy=$git_dir/saved-worktrees/${worktree##*/}
            # The host takes a copy for whole once it has its `.git`.
            mkdir -p "$copy" && tar -C "$path" -c --anchored --exclude=./node_modules --exclude=./.git . | tar -C "$copy" -x &&
                cp "$path/.git" "$copy"
        fi
    done
}

case ${1:-save} in
restore) restore ;;
*) save ;;
esac
