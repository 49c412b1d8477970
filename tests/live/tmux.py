"""A shell in a terminal of tmux, on a socket of its own."""
import os
import re
import shlex
import subprocess
from pathlib import Path

from recording import wait_until


class Terminal:
    def __init__(self, folder, width=80, height=24):
        self.folder, self.runs = folder, 0
        self.tmux("-f", "/dev/null", "-u", "new-session", "-d", "-x", width, "-y", height,
                  "env", "LANG=C.UTF-8", "LC_ALL=", "ENV=", "PS1=$ ", "dash", "-i")
        self.shell = int(self.state("pane_pid"))
        self.wait_for(r"^\$")
        self.modes_at_first = self.modes()

    def close(self):
        self.tmux("kill-server")

    def tmux(self, *args):
        return subprocess.run(["tmux", "-S", self.folder / "socket", *map(str, args)], check=True,
                              capture_output=True, text=True,
                              env={**os.environ, "LC_ALL": "C.UTF-8"}).stdout

    def state(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def modes(self):
        """Everything that a full-screen program changes. dash, unlike bash, repairs none of it."""
        stty = subprocess.check_output(["stty", "-F", self.state("pane_tty"), "-g"])
        return stty, *map(self.state, ["alternate_on", "cursor_flag", "keypad_cursor_flag"])

    def wait_until_restored(self):
        wait_until(lambda: self.modes() == self.modes_at_first, "the terminal is restored")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, line):
        self.tmux("send-keys", "-l", line + "\n")

    def start(self, *command):
        self.type(shlex.join(map(str, command)))

    def job(self):
        """The PID of the shell's child."""
        return int(Path(f"/proc/{self.shell}/task/{self.shell}/children").read_text())

    def status(self):
        """Waits for the command's end."""
        children = Path(f"/proc/{self.shell}/task/{self.shell}/children")
        wait_until(lambda: not children.read_text(), "the command ends")
        self.runs += 1
        self.type(f"echo status{self.runs}=$?")
        return int(self.wait_for(rf"status{self.runs}=(\d+)")[1])

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, pattern):
        found = []
        try:
            wait_until(lambda: found.append(re.search(pattern, self.screen(), re.M)) or found[-1],
                       f"the screen shows {pattern!r}")
        except AssertionError:
            print(self.screen())
            raise
        return found[-1]
