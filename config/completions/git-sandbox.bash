# shellcheck shell=bash
# Git's own completion calls this for `git sandbox`.
_git_sandbox() {
    local first=0
    while [[ $first -lt $COMP_CWORD && ${COMP_WORDS[first]} != *sandbox ]]; do
        first=$((first + 1))
    done
    local known
    known=$(git-sandbox completion --after "${COMP_WORDS[@]:first+1:COMP_CWORD-first-1}" 2> /dev/null)
    mapfile -t COMPREPLY < <(compgen -W "$known" -S ' ' -- "${COMP_WORDS[COMP_CWORD]}")
}
complete -o bashdefault -o default -o nospace -F _git_sandbox git-sandbox
