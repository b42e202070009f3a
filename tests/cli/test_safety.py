"""What is written destroys no input, reveals no more than it must, and is whole."""

import os
import random
import shutil
import signal
import sqlite3
import stat
import subprocess
from pathlib import Path

import pytest

from support import perfdata as p
from support.benchmark import pgbench, save_run
from support.perfdata import Event, Recording
from support.tools import (BUILD, PROGRAMS, ROOT, compile_program, hotlock, record, run, table,
                           total)

WRITERS = [("report", "--format", "html"), ("pack",)]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("inputs", [["r.data"], ["other.data", "r.data"]])
def test_the_benchmarks_output_is_an_input(command, inputs):
    save_run("r", 1, pgbench(100, 1))
    save_run("other", 1)
    assert "is an input" in hotlock(*command, *inputs, "-o", "r.txt", status=1).stderr
    assert Path("r.txt").read_text() == pgbench(100, 1)


def test_standard_input_is_an_input():
    Path("tps").write_text("a tps = 1\nb tps = 2\n")
    with open("tps") as text:
        assert "is an input" in hotlock("diff", "-", "-o", "tps", stdin=text, status=1).stderr


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_an_output_has_no_more_readers_than_its_input(command, mode):
    save_run("r", 1).chmod(mode)
    Path("old").touch()
    Path("old").chmod(0o644)
    for name in "new", "old":
        hotlock(*command, "r.data", "-o", name, umask=0o022)
        assert stat.S_IMODE(os.stat(name).st_mode) == mode


def test_a_signal_leaves_no_file():
    """The program is stopped in the middle of writing, by a library that stands in for fsync."""
    Path("stop.c").write_text("#include <signal.h>\nint fsync(int fd) { return raise(SIGSTOP); }")
    compile_program("stop.so", "stop.c", "-shared", "-fPIC")
    Path("out").mkdir()
    for tool, *options in WRITERS:
        process = subprocess.Popen(
            [BUILD / "tools" / f"hotlock-{tool}", save_run("r", 1), *options, "-o", "out/file"],
            env={**os.environ, "LD_PRELOAD": "./stop.so",
                 "ASAN_OPTIONS": "verify_asan_link_order=0"})
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        process.terminate()
        process.send_signal(signal.SIGCONT)
        assert process.wait() == -signal.SIGTERM and not os.listdir("out")


def test_a_file_system_that_cannot_name_a_nameless_file():
    Path("nfs.c").write_text("int linkat(void) { return -1; }")
    compile_program("nfs.so", "nfs.c", "-shared", "-fPIC")
    Path("out").mkdir()
    save_run("r", 1).chmod(0o600)
    hotlock("report", "r.data", "-o", "out/file",
            env={"LD_PRELOAD": "./nfs.so", "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert os.listdir("out") == ["file"] and not os.stat("out/file").st_mode & 0o077
    assert Path("out/file").read_text() == hotlock("report", "r.data").stdout


def test_a_pack_keeps_figures_and_no_words():
    stat_lines = (" Performance counter stats for './run HIDDEN':\n 5,000 faults\n"
                  " 1.0 seconds time elapsed\n r  b cs id\n 1 0 9 99\n 4 0 3000 60\n")
    Path("perf.txt").write_text("my HIDDEN notes\nserved 70\n" + pgbench(100, 1) + stat_lines)
    record("perf.data", "sh", "-c", "i=0; while [ $((i += 1)) -lt 20000 ]; do :; done", "HIDDEN")
    assert b"HIDDEN" in Path("perf.data").read_bytes()
    hotlock("pack", "-o", "a.hotlock")
    assert b"HIDDEN" not in Path("a.hotlock").read_bytes()
    rows = {row["event"]: row["base"] for row in table("diff", "a.hotlock", "perf.data")}
    assert (rows["tps"], rows["faults"], rows["vmstat idle"]) == ("100", "50", "60")
    hotlock("pack", "-o", "b.hotlock", "--tps-pattern", r"served (\d+)")
    assert "70 tps" in hotlock("report", "b.hotlock").stdout


def test_a_pack_of_an_older_pack_drops_its_words():
    shutil.copy(ROOT / "tests/packs/1.hotlock", "old.hotlock")
    with sqlite3.connect("old.hotlock") as database:
        database.execute("UPDATE origin SET command = 'HIDDEN', "
                         "run_output = run_output || '\nHIDDEN'")
    hotlock("pack", "old.hotlock", "-o", "new.hotlock")
    assert b"HIDDEN" not in Path("new.hotlock").read_bytes()
    row = table("diff", "old.hotlock", "new.hotlock")[0]
    assert (row["event"], row["change"]) == ("tps", "0")


def test_no_source_on_a_page():
    data = record("p.data", compile_program(Path("p").absolute(), PROGRAMS / "calls.c"))
    for tool in "report", "annotate":
        for form in "html", "text":
            arguments = tool, "-i", data, "--format", form
            assert "sink +=" not in hotlock(*arguments, "--no-source").stdout
        assert "sink +=" in hotlock(tool, "-i", data, "--format", "html").stdout
    assert "calls.c:" in hotlock("annotate", "-i", data, "--no-source").stdout


def test_deep_recursion_packs_and_reads_back():
    recording = Recording([Event(fields=p.USUAL | p.CALLCHAIN)])
    recording.mmap("/gone/server", 0x1000, 0x1000)
    for depth in range(500, 4000):
        for leaf in 0x1100, 0x1200:
            recording.sample(0x1000, chain=[p.CONTEXT_USER, 0x1000, leaf] + [0x1300] * depth)
    hotlock("pack", recording.save(Path("deep.data")), "-o", "deep.hotlock")
    with sqlite3.connect("deep.hotlock") as database:
        (frames,), = database.execute("SELECT row_count FROM bulk WHERE relation = 'frames'")
    assert 5 * frames > (64 << 20) + 200 * os.path.getsize("deep.hotlock")
    assert total(table("report", "deep.hotlock", "--by", "image"), "image") == {"server": 7000}


def test_a_flipped_bit_is_refused_or_changes_nothing():
    Path("r.folded").write_text("main;some_function 7\nmain;another_one 3\n")
    Path("r.txt").write_text(pgbench(1234))
    hotlock("pack", "r.folded", "-o", "p")
    whole, answer = Path("p").read_bytes(), hotlock("report", "p", "--callees").stdout
    dice = random.Random(1)
    places = [whole.index(text) + 2 for text in (b"some_function", b"1234")]
    places += [whole.rindex(text) + 2 for text in (b"another_one", b"folded")]
    refused = 0
    for at in places + dice.sample([i for i, byte in enumerate(whole) if byte], 60):
        Path("p").write_bytes(whole[:at] + bytes([whole[at] ^ 1 << dice.randrange(8)])
                              + whole[at + 1:])
        done = hotlock("report", "p", "--callees", status=None)
        assert done.returncode == 1 or done.stdout == answer, at
        refused += done.returncode
    assert refused > 10


def test_folded_stacks_weigh_uneven_periods():
    recording = Recording([Event("cycles")])
    for pid, name, count, period in (1, "heavy", 1, 9900), (2, "light", 10, 10):
        recording.comm(name, pid)
        recording.sample(0x1000, count, pid=pid, period=period)
    folded = hotlock("report", recording.save(Path("r.data")), "--by", "comm", "--format", "folded")
    assert folded.stdout == "heavy;[unknown] 9900\nlight;[unknown] 100\n"


def test_a_sweep_keeps_no_run_that_a_full_disk_cut_short():
    """A limit on the size of files stands in for the disk."""
    done = run("sh", "-c", 'trap "" XFSZ; ulimit -f 16; exec "$@"', "sh",
               BUILD / "tools" / "hotlock-sweep", "--no-record", "-r", 1, "-n", "a",
               "seq 10000; echo tps = 5; true", status=1)
    assert "may be cut short" in done.stderr and not list(Path("sweep").glob("a/*.txt"))
