#!/bin/sh
# Prints each layer of the sandbox as it looks from inside, as "NAME VALUE" lines, for `git sandbox doctor`.
status() { sed -n "s/^$1:[[:space:]]*//p" /proc/self/status; }
answer() { if "$@" > /dev/null 2>&1; then echo yes; else echo no; fi; }

echo "user $(id -un) $(id -u)"
echo "capabilities $(status CapBnd)"
echo "effective $(status CapEff)"
echo "seccomp $(status Seccomp)"
echo "no-new-privileges $(status NoNewPrivs)"
echo "open-files $(prlimit --nofile --output HARD --noheadings)"
echo "sudo-dpkg $(answer sudo -n dpkg --version)"
echo "sudo-other $(answer sudo -n id)"
echo "sockets $(find /run /var/run/ -type s ! -path '*/git-sandbox/*' 2> /dev/null | wc -l)"
echo "routes $(tail -n +2 /proc/net/route | grep -vc '^lo')"
echo "host-file $(answer test -e "$1")"
