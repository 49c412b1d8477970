"""Wrong command lines for a recording, which are refused before anything needs root."""
import pytest

from harness import run


@pytest.mark.parametrize("words, cure", [
    (["--bogus"], "--bogus is not an option; see 'offcpu-flame --help'"),
    (["-p"], "-p needs a value"),
    (["-p", ""], "the list is empty"),
    (["-p", " \n"], "the list is empty"),
    (["-p", "nginx"], "--comm NAME"),
    (["-p", "0"], "numbers above 0"),
    (["-p", "1", "-d", "soon"], "write 30, 0.5, 500ms or 2m"),
    (["-p", "1", "-d", "0"], "not a duration"),
    (["-p", "1", "-d", "1", "2"], "more than one duration"),
    (["-d", "1"], "nothing to record"),
    (["-df", "30"], "-a -f --delimited 30"),
    (["sleep", "1"], "write it after '--'"),
    (["-p", "1", "--"], "must be followed by a command"),
    (["-p", "1", "--wall=yes"], "takes no value"),
    (["-p", "1", "--wall", "--on-cpu"], "give one of them"),
    (["-p", "1", "--on-cpu", "--wakers"], "use --wall"),
    (["-p", "1", "-m", "9", "-M", "1"], "swap them"),
    (["-p", "1", "-F", "0"], "above 0"),
    (["-p", "1", "--budget", "101"], "up to 100"),
    (["-p", "1", "--budget", "1", "--exact", "-f"], "one of --exact and --budget"),
    (["-p", "1", "--keep", "3"], "add --every"),
    (["-p", "1", "--debug-dir", "/no/such"], "no such directory"),
    (["--\x1b[2J"], "-- [2J is not an option"),
])
def test_wrong_usage_gets_one_line_with_the_cure(words, cure):
    done = run(*words, status=2)
    (line,) = done.stderr.splitlines()
    assert cure in line and not done.stdout


def test_no_arguments_give_short_help():
    short, full = run(status=2).stderr, run("--help").stdout
    assert "sudo offcpu-flame -p" in short and "--max-threads" not in short
    assert "--max-threads" in full
