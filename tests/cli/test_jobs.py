"""The number of threads never shows in a result."""

import random
import sys

import pytest

from support import perfdata as p
from support.oracle import instructions
from support.perfdata import Event, Recording
from support.simulated import Program
from support.timeline import Timeline
from support.tools import ROOT, compile_program, hotlock, need, record, run


def assert_same_for_any_jobs(tool, *arguments, shown="leaf"):
    outputs = [hotlock(tool, *arguments, "--jobs", jobs) for jobs in (1, 2, 5)]
    assert len({(done.stdout, done.stderr) for done in outputs}) == 1
    assert shown in outputs[0].stdout


@pytest.fixture(scope="module")
def several_pieces(tmp_path_factory, calls):
    addresses = [address for code in instructions(calls).values() for address, _ in code]
    dice = random.Random(3)
    recording = Recording([Event(fields=p.USUAL | p.CALLCHAIN | p.RAW)])
    recording.load(calls)
    for pid in range(101, 141):
        recording.fork(100, pid)
        for _ in range(12000 if pid == 105 else 250):
            chain = dice.choices(addresses, k=dice.randrange(1, 5))
            recording.sample(chain[0], pid=pid, period=dice.randrange(1, 9), raw=bytes(1020),
                             chain=[p.CONTEXT_USER, *chain])
    return recording.save(tmp_path_factory.mktemp("jobs") / "data")


@pytest.mark.parametrize("arguments", [[], ["--by", "pid,stall,line", "--format", "tsv"],
                                       ["--callers", "--limit", 0]])
def test_report(several_pieces, arguments):
    assert_same_for_any_jobs("report", several_pieces, *arguments)


def test_annotate(several_pieces):
    assert_same_for_any_jobs("annotate", "-i", several_pieces, "leaf")


def test_decoding_many_functions(tmp_path):
    (tmp_path / "p.c").write_text("int leaf(int *p) { return *p; }\nint main(void) {}\n" + "".join(
        f"int f{n}(int *p) {{ return p[{n}] + leaf(p); }}\n" for n in range(300)))
    program = compile_program(tmp_path / "p", tmp_path / "p.c", "-O0")
    recording = Recording()
    recording.load(program)
    for code in instructions(program).values():
        for address, _ in code:
            recording.sample(address)
    assert_same_for_any_jobs("report", recording.save(tmp_path / "data"), "--format", "json")


def test_diff(several_pieces, calls_recording):
    assert_same_for_any_jobs("diff", several_pieces, calls_recording, f"again={several_pieces}")


def test_unwinding_and_addresses(tmp_path, calls):
    data = record(tmp_path / "data", "sh", "-c", f"{calls}; {calls}; {calls}",
                  options=("-F", 10000, "-d", "--call-graph", "dwarf,16384", "--user-callchains"))
    assert data.stat().st_size > 6 << 20
    assert_same_for_any_jobs("report", data, "--by", "stack", "--format", "tsv")
    assert_same_for_any_jobs("report", data)


def test_holders_and_loaded_values_over_several_shares(tmp_path):
    line, dice = Timeline(Program(tmp_path / "p", "sections.c")), random.Random(5)
    for start in range(10, 40000, 400):
        line.runs(101, start, start + 390, "exclusively", dice.choice(["plain", "split"]))
        line.runs(102, start, start + 390, "outside", "plain")
        line.waits(103, start + dice.randrange(300), start + 390)
    data = line.save(tmp_path)
    assert data.stat().st_size > 12 << 20
    assert_same_for_any_jobs("report", data, "--format", "json", shown="blocking")


@pytest.mark.full
def test_all_of_these_under_thread_sanitizer(tmp_path):
    run(need("meson"), "setup", tmp_path, ROOT, "-Db_sanitize=thread", "-Db_lundef=false",
        "-Doptimization=0", env={"CC": need("clang")})
    run("meson", "compile", "-C", tmp_path)
    done = run(sys.executable, "-m", "pytest", __file__, cwd=ROOT / "tests",
               env={"HOTLOCK_BUILD": str(tmp_path), "G_SLICE": "always-malloc"})
    assert " passed" in done.stdout


@pytest.mark.parametrize("has_times", [True, False])
def test_the_first_pass_is_divided_only_where_records_really_start(tmp_path, calls, has_times):
    """Samples here hold what looks like a chain of records, and a late mapping hides among them."""
    leaf = instructions(calls)["leaf"][0][0]
    fields = p.USUAL | p.RAW
    recording = Recording([Event(fields=fields if has_times else fields & ~p.TIME)])
    recording.load(calls)
    false_end = bytes(4) + recording.pack("IHH", 68, 0, 8) * 250
    for n in range(200):
        if n == 150:
            recording.mmap("/late", leaf & ~4095, 4096)
        recording.sample(leaf, 50, raw=false_end if 60 < n < 100 else bytes(len(false_end)))
        recording.add(68)
    data = recording.save(tmp_path / "data")
    assert_same_for_any_jobs("report", data)
    rows = hotlock("report", data, "--by", "image", "--format", "tsv", "--jobs", 5).stdout
    assert "calls\t7500\t" in rows and "late\t2500\t" in rows
