#compdef git-sandbox
#description run a coding agent in a hardened container

_git-sandbox() {
    local -a known
    known=(${(f)"$(git-sandbox completion --after "${(@)words[2,CURRENT-1]}" 2> /dev/null)"})
    compadd -a known || _files
}

# As a file on $fpath this is the function's body, and must complete too. Sourced, it only defines it.
if [[ $funcstack[1] == _git-sandbox ]]; then
    _git-sandbox "$@"
else
    zstyle ':completion:*:*:git:*' user-commands sandbox:'run a coding agent in a hardened container'
fi
