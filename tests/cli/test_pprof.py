"""--format pprof, as `go tool pprof` reads it, and --format folded."""

import os
import pty
import random
import re
import subprocess
from collections import Counter

import pytest

from support.oracle import instructions
from support.perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Event, Recording
from support.stacks import Calls
from support.tools import BUILD, compile_program, hotlock, need, run, table, total

SHARES = """# Overhead  Command  Shared Object  Symbol
    60.00%  server   server         [.] lock
    15.50%  server   server         [.] scan
"""


@pytest.fixture
def pprof(tmp_path):
    """What pprof prints, with some flags, of what hotlock-report makes of some arguments."""
    def show(arguments, *flags):
        hotlock("report", *arguments, "--format", "pprof", "-o", tmp_path / "out.pb.gz")
        return run(need("go"), "tool", "pprof", "-nodefraction=0", *flags,
                   tmp_path / "out.pb.gz").stdout
    return show


def flat(top):
    """The first column of pprof's -top, by the last."""
    rows = re.findall(r"^ *(\d+)\S* +\S+% +\S+% +\S+ +\S+% +(.*)", top, re.M)
    return +Counter({name: int(count) for count, name in rows})


def folded(*arguments):
    lines = hotlock("report", *arguments, "--format", "folded").stdout.splitlines()
    stacks = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}
    assert len(stacks) == len(lines)
    return stacks


@pytest.fixture
def known(tmp_path, calls):
    recording = Calls(calls)
    recording.below("left", 30)
    recording.below("right", 10)
    recording.data = recording.save(tmp_path / "data")
    return recording


def test_pprof_has_the_totals_of_a_real_recording(pprof, calls_recording):
    rows = table("report", calls_recording, "--by", "symbol,image")
    for row in rows:
        row["symbol"] = row["symbol"] or row["image"]
    raw = calls_recording, "--raw"
    assert flat(pprof(raw, "-top", "-sample_index=samples")) == total(rows, "symbol")
    assert flat(pprof(raw, "-top", "-unit=ns")) == total(rows, "symbol", "period")
    blamed = pprof([calls_recording], "-top", "-sample_index=samples")
    assert flat(blamed).total() == total(rows, "symbol").total()
    assert "File: calls\n" in blamed


def test_pprof_is_blamed_unless_raw(pprof, known):
    for flags, address in ((), known.blamed), (("--raw",), known.sampled):
        top = pprof([known.data, *flags], "-top", "-addresses", "-sample_index=samples")
        (name, count), = flat(top).items()
        assert name.startswith(f"{address:016x} leaf ") and count == 40
    listing = pprof([known.data], "-list=leaf", "-sample_index=samples")
    assert re.search(r"40 +40 +\d+: +sink \+= count;", listing)


def test_inlined_frames(pprof, known):
    traces = pprof([known.data, "--inline", "--caller", "right"], "-traces")
    assert re.search(r"inlined_spin \(inline\)\s+leaf\s+middle\s+right\s+main\n", traces)
    assert "left" not in traces
    assert folded(known.data, "--inline") == {"main;left;middle;leaf;inlined_spin": 30,
                                              "main;right;middle;leaf;inlined_spin": 10}


def test_the_filter_and_the_key_agree_on_inlined_callers(known):
    rows = table("report", known.data, "--inline", "--by", "caller")
    assert total(rows, "caller") == {"leaf": 40}
    assert sum(folded(known.data, "--inline", "--caller", "leaf").values()) == 40
    assert not folded(known.data, "--caller", "leaf")


def test_blame_in_a_callee_keeps_the_caller_that_frame_pointers_hide(tmp_path):
    (tmp_path / "a.s").write_text(
        ".macro function name; .globl \\name; .type \\name, @function; \\name:; .endm\n"
        "function take; lock incl (%rdi); ret; .size take, .-take\n"
        "function frameless; call take; nop; ret; .size frameless, .-frameless\n"
        "function hidden; call frameless; ret; .size hidden, .-hidden\n"
        "function main; call hidden; ret; .size main, .-main\n")
    program = compile_program(tmp_path / "a", tmp_path / "a.s")
    chain = [instructions(program)[name][1][0] for name in ("frameless", "main")]
    recording = Recording([Event(fields=USUAL | CALLCHAIN)])
    recording.load(program)
    recording.sample(chain[0], 9, chain=(CONTEXT_USER, *chain))
    data, stack = recording.save(tmp_path / "data"), "main;hidden;frameless;take"
    assert folded(data, "--by", "stall") == {stack + ";take+0x3": 9}
    assert total(table("report", data, "--inline", "--by", "stack,stall"), "stack") == {stack: 9}


def test_events_are_sample_types_but_folded_holds_one(pprof, tmp_path, calls):
    recording = Calls(calls, ["cycles", "cache-misses"])
    recording.below("left", 3, period=100)
    recording.below("right", 5, period=7, event=1)
    data = recording.save(tmp_path / "data")
    for kind, count in {"cycles": 300, "cache-misses": 35, "cache-misses_samples": 5}.items():
        assert flat(pprof([data], "-top", f"-sample_index={kind}")) == {"leaf": count}
    assert "Type: cycles\n" in pprof([data], "-top")
    refusal = hotlock("report", data, "--format", "folded", status=2)
    assert "--event from cycles, cache-misses" in refusal.stderr and not refusal.stdout
    assert folded(data, "--event", "cache-misses") == {"main;right;middle;leaf": 5}


def test_keys_are_frames_and_labels(pprof, known):
    offset = known.blamed - known.code["leaf"][0][0]
    assert folded(known.data, "--by", "stall,symbol,comm", "--caller", "left") == {
        f"calls;main;left;middle;leaf;leaf+{offset:#x}": 30}
    tags = pprof([known.data, "--by", "pid"], "-tags", "-sample_index=samples")
    assert re.search(r"pid: Total 40.*: 100\n", tags, re.S)


def test_blame_in_another_function_changes_the_stack(tmp_path):
    (tmp_path / "a.s").write_text(
        ".macro function name; .globl \\name; .type \\name, @function; \\name:; .endm\n"
        "function take; lock incl (%rdi); ret; .size take, .-take\n"
        "function main; call take; nop; ret; .size main, .-main\n")
    program = compile_program(tmp_path / "a", tmp_path / "a.s")
    take, main = ([address for address, _ in instructions(program)[name]]
                  for name in ("take", "main"))
    recording = Recording([Event(fields=USUAL | CALLCHAIN)])
    recording.load(program)
    for count, chain in (9, [main[1]]), (5, [take[0], main[1]]), (2, [take[1], main[1]]):
        recording.sample(chain[0], count, chain=(CONTEXT_USER, *chain))
    data = recording.save(tmp_path / "data")
    assert folded(data) == {"main": 9, "main;take": 7}
    assert folded(data, "--by", "stall") == {
        "main;take;take+0x3": 9, "main;main+0x0": 5, "main;take;take+0x0": 2}
    (tmp_path / "locks").write_text("hints acquiring take")
    (stack, count), = folded(data, "--by", "lock", "--lock-catalogue", tmp_path / "locks").items()
    assert stack.startswith("main;take;atomic") and count == 2


def test_split_samples_still_add_up(tmp_path, calls):
    dice, recording = random.Random(1), Calls(calls)
    for _ in range(300):
        address, _ = dice.choice(recording.code["main"])
        recording.at(address, [dice.choice(recording.code["left"])[0]], 1)
    data = recording.save(tmp_path / "data")
    exact = total(table("report", data, "--by", "stall"), "stall")
    assert any(count % 1 for count in exact.values())
    whole = Counter()
    for stack, count in folded(data, "--by", "stall").items():
        whole[stack.split(";")[-1]] += count
    assert whole.total() == 300
    assert all(abs(whole[name or "[unknown]"] - count) <= 1 for name, count in exact.items())


def test_folded_reads_back(tmp_path, calls_recording):
    hotlock("report", calls_recording, "--format", "folded", "-o", tmp_path / "folded")
    rows = table("report", calls_recording, "--by", "stack")
    after = total(table("report", tmp_path / "folded", "--by", "stack"), "stack")
    assert after == folded(calls_recording, "--limit", 1) and len(after) > 1
    # A dropped sample makes the periods uneven, and then those are what is written.
    assert after in (total(rows, "stack"), total(rows, "stack", "period"))


def test_a_name_cannot_add_frames_or_lines(tmp_path, calls):
    recording = Calls(calls)
    recording.comm("a;b 1\nc")
    recording.at(recording.sampled, [], 2)
    assert folded(recording.save(tmp_path / "data"), "--by", "comm") == {"a:b 1\\x0ac;leaf": 2}


def test_time_asleep_is_folded_in_microseconds(tmp_path, calls):
    recording = Calls(calls, ["context-switches"])
    recording.below("left", 1, period=1, time=2_000_000_000)
    recording.switch(True, time=2_000_000_000)
    recording.switch(False, time=2_005_000_000)
    data = recording.save(tmp_path / "data")
    assert folded(data, "--event", "wait") == {"main;left;middle;leaf": 5000}


def test_no_counts_are_made_of_percentages(pprof, tmp_path):
    (tmp_path / "shares").write_text(SHARES)
    refusal = hotlock("report", tmp_path / "shares", "--format", "folded", status=1)
    assert "only percentages" in refusal.stderr and not refusal.stdout
    assert "Samples:\nevents/micropercent" in pprof([tmp_path / "shares"], "-raw")
    assert flat(pprof([tmp_path / "shares"], "-top")) == {"lock": 60_000_000, "scan": 15_500_000}


@pytest.mark.parametrize("name", ["folded", "pprof"])
def test_what_has_no_stacks_is_refused(name, known, tmp_path):
    for command in (("annotate", "-i", known.data), ("diff", known.data, f"b={known.data}"),
                    ("report", known.data, "--callers"), ("report", "--suggest")):
        hotlock(*command, "--format", name, "-o", tmp_path / "out", status=2)
        assert not (tmp_path / "out").exists()


def test_binary_is_not_written_to_a_terminal(known):
    ours, theirs = pty.openpty()
    done = subprocess.run([BUILD / "tools" / "hotlock-report", known.data, "--format", "pprof"],
                          stdout=theirs, stderr=subprocess.PIPE, text=True, timeout=60)
    os.write(theirs, b"end")
    assert os.read(ours, 100) == b"end"
    assert done.returncode == 2 and "name a file with -o" in done.stderr
    os.close(ours)
    os.close(theirs)
