"""The package's man page and completions know every command and option that --help does."""
import os
import re
import shlex

import pytest

from harness import run
from shell import sh

COMMANDS = ["render", "diff", "hist", "why", "top", "doctor"]

BASH = """
. /usr/share/bash-completion/bash_completion
. "$0/share/bash-completion/completions/offcpu-flame"
COMP_LINE=$1 COMP_POINT=${#1}
read -ra COMP_WORDS <<<"$1"
[[ $1 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_offcpu_flame offcpu-flame
printf '%s\\n' "${COMPREPLY[@]}"
"""
# zsh completes only in its line editor, so this types into one, with compadd made to log.
ZSH_SETUP = """
fpath=($USR/share/zsh/vendor-completions $fpath); autoload compinit; compinit -u -D
compadd() {
    local -a found
    (( $@[(I)-[OAD]] )) || builtin compadd -O found "$@"
    print -rl -- $found >>$LOG
    builtin compadd "$@"
}
complete-and-exit() { zle complete-word; exit }
LISTMAX=1000; unsetopt auto_list; zle -N complete-and-exit; bindkey '^I' complete-and-exit
"""
ZSH = """
zmodload zsh/zpty
zpty editor zsh -f -i
zpty -w editor "eval \\$SETUP; print READY\\$((1 + 1))"
zpty -r editor line '*READY2*'
zpty -w -n editor "$1"$'\\t'
while zpty -r editor line; do :; done
cat $LOG
"""


def options_of(command):
    text = run(*command.split(), "--help").stdout
    pairs = re.findall(r"^ +(?:(-\w), )?(--[a-z][\w-]*)", text, re.M)
    assert pairs
    return {spelling for pair in pairs for spelling in pair if spelling}


@pytest.fixture(params=["bash", "zsh"])
def complete(request, installed, tmp_path):
    def candidates(words):
        log = tmp_path / "log"
        log.write_text("")
        script = BASH if request.param == "bash" else ZSH
        env = {"PATH": f"{installed}/bin:/usr/bin:/bin", "USR": installed, "LOG": log,
               "SETUP": ZSH_SETUP, "TERM": "xterm"}
        done = sh(request.param, "-c", script, installed, f"offcpu-flame {words}", env=env,
                  cwd=tmp_path, timeout=120)
        return {word for line in done.stdout.splitlines() for word in shlex.split(line)}
    return candidates


@pytest.fixture(scope="module")
def man_sections(installed):
    done = sh("man", "--warnings", "--local-file", installed / "share/man/man1/offcpu-flame.1.gz",
              env={**os.environ, "MANWIDTH": "200", "LC_ALL": "C.UTF-8"})
    assert done.stderr == ""
    parts = re.split(r"^([A-Z ]+)\n", done.stdout, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_man_page_has_every_option(man_sections, command):
    section = man_sections[command.upper() or "RECORDING"]
    assert options_of(command) <= set(re.findall(r"-[\w-]+", section))


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_completes_every_option_and_no_other(complete, command):
    assert complete(f"{command} -".lstrip()) | {"--help"} == options_of(command) | {"--help"}


def test_completes_commands_and_their_operands(complete, tmp_path):
    (tmp_path / "saved.pb.gz").touch()
    assert complete("") == set(COMMANDS)
    assert complete("hist ") == {"bio", "offcpu", "runq", "syscall"}
    assert "saved.pb.gz" in complete("render sav")
    assert "saved.pb.gz" in complete("-a -o sav")
    assert str(os.getpid()) in complete(f"-p {str(os.getpid())[:-1]}")
