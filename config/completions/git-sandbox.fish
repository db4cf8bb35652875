function __git_sandbox_candidates
    set -l typed (commandline -opc)
    while set -q typed[1]; and not string match -q -- '*sandbox' $typed[1]
        set -e typed[1]
    end
    git-sandbox completion --after $typed[2..] 2>/dev/null
end

complete -c git-sandbox -f -a '(__git_sandbox_candidates)'
complete -c git -f -n '__fish_seen_subcommand_from sandbox' -a '(__git_sandbox_candidates)'
