"""Other tools' files, tidy and untidy."""
import gzip
import json
import random
import re
import subprocess
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from harness import SAMPLES, Folded, run

FOLDED = "app;main;read 3\napp;main;write 4\n"

PERF = """\
my app 12/13 [001] 100.000001:     250000 cpu-clock:u:
\tffffffff81000001 vfs_read+0x12 ([kernel.kallsyms])
\t    7f0000000001 [unknown] (/usr/lib/libc.so.6)
\t          401000 _ZN4shop4Till4waitEi+0x1 (/bin/app (deleted))

dd 14/14 [000] 100.000002:     500000 cpu-clock:u:
\t          401000 (anonymous namespace)::copy(int)+0x1 (/bin/dd)
"""

BPFTRACE = """\
@start[12]: 2678452411093
@us[
    schedule+1
    do_syscall_64+2
,
    read+3
    main+4
, app]: 12
@us[, , app]: 3
"""

BCC = """\
    schedule
    do_syscall_64
    read
    main
    -                my app (12)
        30

    schedule
    --
    [Missed User Stack]
    -                app (13)
        4
"""

STAP = """\
 0xffffffff81000010 : schedule+0x1/0x9 [kernel]
 0xffffffff81000020 : vfs_read+0x1/0x9 [kernel] (inexact)
 0x7f0000000010 [/usr/lib/libc.so.6+0x12]
 0x401000 : main+0x1/0x2 [/bin/app]
\t12
 0x401000 : main+0x1/0x2 [/bin/app]
\t3
"""

DTRACE = """\
CPU     ID                    FUNCTION:NAME
  0  64091                        :tick-60s

              unix`swtch+0x1

              app`_ZN4shop4Till4waitEi+0x2
              app`main+0x3
               12
"""

# Each with the result under --annotate.
FORMATS = {
    "folded": (FOLDED, FOLDED),
    "perf": (PERF, "dd;(anonymous namespace)::copy 500000\n"
                   "my app;shop::Till::wait;[libc.so.6];vfs_read_[k] 250000\n"),
    "bpftrace": (BPFTRACE, "app 3\napp;main;read;do_syscall_64_[k];schedule_[k] 12\n"),
    "bcc": (BCC, "app;[Missed User Stack];schedule_[k] 4\n"
                 "my app;main;read;do_syscall_64_[k];schedule_[k] 30\n"),
    "stap": (STAP, "main 3\nmain;[libc.so.6];vfs_read_[k];schedule_[k] 12\n"),
    "dtrace": (DTRACE, "app`main;app`shop::Till::wait;unix`swtch 12\n"),
}

UNTIDY = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: f"\n\n{text}\n \n".encode(),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "banners": lambda text: ("Tracing off-CPU time (us) of PID 1 by user + kernel stack... Hit "
                             f"Ctrl-C to end.\nAttaching 2 probes...\n^C\n{text}").encode(),
    "comments": lambda text: f"# took 5\n#\n{text}# a;b 7\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip members": lambda text: gzip.compress(text[:9].encode()) + gzip.compress(
        text[9:].encode()),
}


def render(data, *args, status=0):
    data = data.encode() if isinstance(data, str) else data
    done = run("render", *(args or ["-f"]), input=data, text=False, status=status)
    return done.stdout.decode(), done.stderr.decode()


def sample(name):
    if not SAMPLES.is_dir():
        pytest.skip(f"the public samples are not at {SAMPLES}")
    return SAMPLES / name


@pytest.mark.parametrize("form", UNTIDY)
@pytest.mark.parametrize("name", FORMATS)
def test_untidy_file_reads_as_the_clean_one(name, form):
    text, expected = FORMATS[name]
    out, messages = render(UNTIDY[form](text), "-f", "--annotate")
    assert out == expected
    assert "unreadable" not in messages


@pytest.mark.parametrize("text, expected", [
    ("a;b\t3\na;b   4\n", "a;b 7\n"),
    ("a 0.25\nb 0.001\na .5\n", "a 0.75\nb 0.001\n"),
    ("a 1.5e+06\nb 2e-03\nc 20.\n", "a 1500000\nb 0.002\nc 20\n"),
    ("a 18446744073709551614\nb 1\n", "a 18446744073709551614\nb 1\n"),
    ("a 0.5\nb 18446744073709551000\n", "a 1\nb 18446744073709551000\n"),
    ("a;worker 2 5\na;main 7\n", "a;main 7\na;worker 2 5\n"),
    ("a;b 2 5\na;b 1 1\n", "a;b 3 6\n"),
    ("a;f_[k];g_[j] 1\n", "a;f_[k];g_[j] 1\n"),
    ("a;_ZN3foo3barEi_[k] 1\n", "a;foo::bar_[k] 1\n"),
    ("a;b 1\na.c 1\na 0\n", "a 0\na.c 1\na;b 1\n"),
    (" 5\n#1;main 2\n", "#1;main 2\n[no stack] 5\n"),
    ("#queue;main 2\n# a;b 3\n#see a;b\n", "#queue;main 2\n"),
    ("😀;é 1\n".encode("utf-16"), "😀;é 1\n"),
    ("@[\n    f+1\n    main+2\n]: 3\n@[]: 1\n", "[no stack] 1\nmain;f 3\n"),
    ("@[\n    f+1\n, app]: 3\n", "app;f 3\n"),
    ("@[app, 7, \n    f+1\n, \n    g+1\n    do_syscall_64+1\n]: 3\n",
     "app;7;f;do_syscall_64;g 3\n"),
    ("@[\n\t7f01 f(int)+1 (/bin/a)\n]: 3\n", "f(int) 3\n"),
    ("    #0  0x7f01 f+0x1 (/bin/a+0x1)\n    b'main'\n    -   b'a' (1)\n    2\n", "a;main;f 2\n"),
    ("GC 1 77 cycles:\n\t1 Lfoo/Bar;::run (/tmp/perf-7.map)\n", "GC 1;foo/Bar:::run 1\n"),
    ("a 7/7 U 1.5: 9 cycles:\n\t1 f\n", "a;f 9\n"),
    ("a 7/7\n\t1 f (/bin/a)\n\nb 8/8\n\t1 g (/bin/b)\n", "a;f 1\nb;g 1\n"),
    ("a 7 [0] 1.5: sched:sched_switch: prev_pid=7 ==> next_prio=120\n\t1 f (/a)\n", "a;f 1\n"),
])
def test_reads(text, expected):
    assert render(text) == (expected, "")


def test_fractions_sum_exactly():
    rng = random.Random(1)
    counts = [Decimal(rng.randrange(10 ** 6)).scaleb(-rng.randrange(9)) for _ in range(500)]
    out, _ = render("".join(f"f{i % 7} {count:f}\n" for i, count in enumerate(counts)))
    assert sum(Decimal(line.split()[1]) for line in out.splitlines()) == sum(counts)


@pytest.mark.parametrize("text, expected, warning", [
    ("a 1\nbad\na 12V.43\na -3\n", "a 1\n", "3 unreadable lines, the first at line 2"),
    ("   f\n   1\n   g\n   h\n", "f 1\n", "2 unreadable lines, the first at line 3"),
    ("@[\n    f+1\n]: 3\n@[\n    g+1\n", "f 3\n", "2 unreadable lines, the first at line 4"),
    ("Run 2024\n\na 1 1.5: x:\n\t1 f (/a)\n", "a;f 1\n", "1 unreadable line, the first at line 1"),
    ("a 1 1.5: x:\n\t1 f (/a)\n\na 1 1.6: y:\n\t1 g (/a)\n", "a;f 1\n", "--event 'y'"),
    ("", "", "empty"),
])
def test_warns_of_what_it_skips(text, expected, warning):
    out, messages = render(text)
    assert out == expected
    assert "stdin" in messages and warning in messages


def test_event_chooses_among_several():
    assert render(BPFTRACE, "-f", "--event", "@start")[0] == "12 2678452411093\n"
    assert "--event 'cpu-clock'" in render(PERF, "-f", "--event", "cycles", status=1)[1]


@pytest.mark.parametrize("make, cause", [
    (lambda: "just\nsome words\n", "line 1: no count"),
    (lambda: "a 18446744073709551615\nb 1\n", "line 2: the counts overflow"),
    (lambda: "a 18446744073709551616\n", "line 1: the counts overflow"),
    (lambda: "a 1\n" + "a;" * 65537 + "b 1\n", "line 2: a stack is deeper than the limit"),
    (lambda: "a" * (17 << 20) + " 1\n", "line 1 is longer than the limit"),
    (lambda: gzip.compress(FOLDED.encode())[:-5], "cut short"),
    (lambda: gzip.compress(b"#" * (1 << 20) + b"\n") * 300, "unpacks beyond the limit"),
    (lambda: b"PERFILE2" + bytes(100), "perf script"),
    (lambda: "<?xml version='1.0'?>\n<svg width 5\n", "picture"),
])
def test_refuses_in_one_line(make, cause, tmp_path):
    data = make()
    path = tmp_path / "input"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    done = run("render", "-f", path, status=1)
    assert done.stdout == "" and done.stderr.count("\n") == 1
    assert str(path) in done.stderr and cause in done.stderr


@pytest.mark.parametrize("output", ["svg", "html", "folded", "speedscope", "txt"])
def test_deepest_stack_is_written(output):
    out, _ = render(";".join(["f"] * 65535) + ";leaf 1\n", "--format", output)
    assert "leaf" in out


def test_odd_names_stay_text():
    data = b"t\x1b[2J\xff;a\x00b;\"'&<>]]></script>\xc2\x9b 1\n"
    outputs = {name: render(data, "--format", name)[0]
               for name in ["svg", "html", "folded", "speedscope", "txt"]}
    assert outputs["folded"] == "t [2J?;a b;\"'&<>]]></script>  1\n"
    assert not [name for name, text in outputs.items() if re.search("[\x00\x1b\x9b]", text)]
    ElementTree.fromstring(outputs["svg"])
    assert json.loads(outputs["speedscope"])["shared"]["frames"][1] == {"name": "a b"}


def test_merges_files_of_different_formats(tmp_path):
    texts = {"a": "app;main;read;do_syscall_64;schedule 0.5\n", "b": BPFTRACE, "c": "", "d": BCC}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    out = run("render", "-f", *texts, cwd=tmp_path).stdout
    assert "app;main;read;do_syscall_64;schedule 12.5\n" in out and "my app;main" in out


def test_refuses_to_merge_different_units(tmp_path):
    (tmp_path / "time").write_text(PERF)
    (tmp_path / "faults").write_text(PERF.replace("cpu-clock", "page-faults"))
    assert "page-faults" in run("render", "time", "faults", cwd=tmp_path, status=1).stderr


def test_flame_chart_keeps_the_order():
    assert render("b 1\nb 1\na 1\nb 1\n", "-f", "--flamechart")[0] == "b 2\na 1\nb 1\n"


@pytest.mark.parametrize("name", [
    "perf/perf-cycles-instructions-01-collapsed-all", "perf/perf-funcab-pid-01-collapsed-all",
    "perf/perf-java-stacks-02-collapsed-all", "perf/perf-js-stacks-01-collapsed-all",
    "perf/perf-rust-Yamakaky-dcpu-collapsed-all", "perf/cpp-stacks-std-function-collapsed",
    "perf/go-stacks-collapsed", "perf/java-inline-collapsed", "perf/no-events-collapsed",
    "perf/versioned-vmlinux-collapsed-kernel", "perf/single-line-stacks-collapsed",
    "other/dtrace-stack-ustack-collapsed",
])
def test_matches_the_reference(name):
    source, _, option = name.partition("-collapsed")
    out = run("render", "-f", sample(f"{source}.txt"), *(["--annotate"] if option else [])).stdout
    assert out == sample(f"{name}.txt").read_text()


@pytest.mark.parametrize("name", ["dd-stacks-01", "iperf-stacks-pidtid-01", "numa-stacks-01"])
def test_keeps_the_last_sample_that_the_reference_loses(name):
    text = sample(f"perf/perf-{name}.txt").read_text()
    expected = sample(f"perf/perf-{name}-collapsed-all.txt").read_text()
    assert render(text.rpartition("\n\n")[0], "-f", "--annotate")[0] == expected
    assert Folded.parse(render(text)[0]).total > Folded.parse(expected).total


def test_differs_from_the_reference_only_by_demangling():
    expected = subprocess.run(
        ["c++filt", "-p"], capture_output=True, text=True, check=True,
        input=sample("perf/perf-java-faults-01-collapsed-all.txt").read_text().replace(
            "_[", " _[")).stdout.replace(" _[", "_[")
    out = run("render", "-f", "--annotate", sample("perf/perf-java-faults-01.txt")).stdout
    assert sorted(out.splitlines()) == sorted(expected.splitlines())


@pytest.mark.parametrize("name, status, message", [
    ("folded/austin", 0, ""), ("folded/flamechart", 0, ""), ("folded/utf8-crlf", 0, ""),
    ("folded/with-space", 0, ""), ("folded/tricky-stack", 0, ""), ("folded/grey-frames", 0, ""),
    ("folded/bad-lines", 0, "2 unreadable lines, the first at line 3"),
    ("perf/empty-line", 0, "1 unreadable line, the first at line 6"),
    ("perf/weird-stack-line", 0, "1 unreadable line, the first at line 5"),
    ("other/unknown-format", 1, "line 2"),
])
def test_public_samples_without_a_reference(name, status, message):
    done = run("render", "-f", sample(f"{name}.txt"), status=status)
    assert bool(done.stdout) == (status == 0)
    assert message in done.stderr and bool(done.stderr) == bool(message)
