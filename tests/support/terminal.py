"""A real terminal, through tmux, for the tests of prompts and interactive agents."""

import itertools
import shlex
import subprocess
import time

from setups import wait_until


class Terminal:
    numbers = itertools.count()

    def __init__(self, repo, script, env=None):
        # A socket of its own, since an earlier terminal's server may still be dying.
        self.socket = repo.top / f"tmux{next(self.numbers)}"
        variables = [f"{key}={value}" for key, value in (repo.environment | {"TERM": "xterm-256color"} | (env or {})).items()]
        command = ["env", "-i", *variables, *repo.setup.as_user(["bash", "-c", f'{script}; echo "[ended with $?]"; sleep 600'])]
        self.tmux("-f", "/dev/null", "-u", "new-session", "-d", "-x", "130", "-y", "50", "-c", repo.path, shlex.join(command))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def tmux(self, *arguments):
        return subprocess.run(["tmux", "-S", self.socket, *arguments], capture_output=True, text=True).stdout

    def close(self):
        self.tmux("kill-server")

    def screen(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-200")

    def expect(self, text, times=1):
        try:
            wait_until(lambda: self.screen().count(text) >= times)
        except AssertionError:
            raise AssertionError(f"{text!r} did not appear:\n{self.screen()}") from None
        return self

    def title(self):
        return self.tmux("display", "-p", "#{pane_title}")

    def paste(self, text):
        self.tmux("set-buffer", text, ";", "paste-buffer", "-p")
        return self

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def tell_agent(self, text):
        self.press(text).expect(text)
        # Both agents take an Enter that comes at once as part of a paste.
        time.sleep(0.7)
        return self.press("Enter")
