"""A real terminal, tmux, whose keys are scripted and whose screen can be read."""

import os
import re
import shlex
import signal
import tempfile
import time
from pathlib import Path

from support.tools import BUILD, need, run

PATIENCE = 120  # seconds; only a failing test waits that long


def eventually(condition, describe=lambda: ""):
    """The first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.02)
    return value


class Terminal:
    """Runs a line of shell. Once that ends, the screen says so, and whether the modes are back."""

    def __init__(self, line, folder, size=(80, 24), env=None):
        self.is_open = True
        self.home = tempfile.TemporaryDirectory()
        self.socket = Path(self.home.name) / "socket"
        settings = Path(self.home.name) / "settings"
        settings.write_text("set -g status off\nset -s escape-time 0\n")
        env = {"PATH": f"{BUILD}/tools:{os.environ['PATH']}", "LC_ALL": "C.UTF-8", "TERM": "screen",
               **(env or {})}
        exports = shlex.join(f"{name}={value}" for name, value in env.items())
        script = (f'trap : INT; export {exports}; modes=$(stty -g); {line}; status=$?; '
                  '[ "$(stty -g)" = "$modes" ] && echo "ended with $status" || echo modes lost; '
                  'exec cat')
        self.tmux("-u", "-f", settings, "new-session", "-d", "-c", folder, "-x", size[0],
                  "-y", size[1], "bash", "--norc", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        """A program that still runs must end well, and so without leaks under a sanitizer."""
        with self.home:
            try:
                if not failure and self.is_open and self.state("alternate_on") == "1":
                    os.kill(self.pid(), signal.SIGTERM)
                    self.ends(128 + signal.SIGTERM)
            finally:
                self.close()

    def close(self):
        if self.is_open:
            self.tmux("kill-server")
        self.is_open = False

    def tmux(self, *words):
        return run(need("tmux"), "-S", self.socket, *words, env={"TMUX": ""}).stdout

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def state(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def pid(self):
        """That of the program."""
        return int(run("pgrep", "-P", self.state("pane_pid")).stdout)

    def once_ready(self):
        """Before that, the terminal would echo keys, and send other codes for the arrows."""
        eventually(lambda: self.state("keypad_cursor_flag") == "1" or "ended" in self.screen())
        return self

    def press(self, *keys):
        """By tmux's names. Any other word is typed."""
        self.tmux("send-keys", *keys)
        return self

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def shows(self, *patterns, without=None):
        """Waits for a screen on which each pattern matches, and returns it."""
        def match():
            screen = self.screen()
            is_there = all(re.search(pattern, screen, re.M) for pattern in patterns)
            return is_there and not (without and re.search(without, screen, re.M)) and screen
        return eventually(match, lambda: f"{patterns} without {without!r}:\n{self.screen()}")

    def ends(self, status=0):
        screen = self.shows("ended with|modes lost")
        assert f"ended with {status}\n" in screen, screen
        assert (self.state("alternate_on"), self.state("cursor_flag")) == ("0", "1")
        return screen
