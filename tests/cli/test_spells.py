"""Each thread's spells on and off the CPU, on recordings made to order."""

import random
import struct
from collections import Counter

import pytest

from support import perfdata as p
from support.perfdata import Event, Recording
from support.tools import BUILD, hotlock, run, table, total

SECOND = 10**9
CODE = 0x400000
FORMAT = """name: sched_switch
ID: 300
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:pid_t next_pid;\toffset:8;\tsize:4;\tsigned:1;
\tfield:long prev_state;\toffset:16;\tsize:8;\tsigned:1;
\tfield:pid_t prev_pid;\toffset:60;\tsize:4;\tsigned:1;

print fmt: "prev_pid=%d", REC->prev_pid
"""


def spells(path, time=","):
    """By tid: kind, cpu, start and end in seconds, and offsets into CODE."""
    slices = [line.split() for line in
              run(BUILD / "tests" / "unit" / "spells", time, path).stdout.splitlines()]
    found = {}
    for tid, kind, cpu, start, begins, length, *stack in sorted(
            slices, key=lambda cells: (int(cells[3]), cells[4])):
        own = found.setdefault(int(tid), [])
        if begins == "1":
            own.append([kind, int(cpu), int(start), 0, tuple(map(int, stack))])
        own[-1][3] += int(length)
    return {tid: [(kind, cpu, round(start / SECOND, 2), round((start + length) / SECOND, 2), *stack)
                  for kind, cpu, start, length, stack in own] for tid, own in found.items()}


def started(flags=0):
    recording = Recording([Event("context-switches", fields=p.USUAL | p.CALLCHAIN, flags=flags)])
    recording.mmap("/missing/server", CODE, 4096, time=1)
    return recording


def leave(recording, second, *stack, **details):
    chain = [CODE + offset for offset in stack]
    recording.sample(chain[0], tid=101, cpu=details["cpu"], time=second * SECOND - 1,
                     chain=[p.CONTEXT_USER, *chain])
    recording.switch(True, tid=101, time=second * SECOND, **details)


@pytest.fixture
def two_threads(tmp_path):
    recording = started()
    for second in (1, 9):  # slices of time go from the first sample to the last
        recording.sample(CODE, tid=199, time=second * SECOND, chain=[])
    # Each CPU's records come together, as from its buffer.
    recording.switch(False, tid=101, cpu=300, time=4 * SECOND)
    leave(recording, 5, 16, 99, cpu=300, preempted=True)
    recording.switch(False, tid=101, cpu=0, time=1 * SECOND)
    leave(recording, 2, 48, 80, 32, cpu=0)
    recording.switch(True, tid=102, cpu=0, time=3 * SECOND)
    recording.switch(False, tid=102, cpu=0, time=6 * SECOND)
    recording.add_timed(4, recording.pack("iiiiQ", 100, 1, 102, 1, 0), time=7 * SECOND)
    recording.switch(False, tid=103, cpu=0, time=8 * SECOND)
    recording.switch(False, tid=104, cpu=1, time=9 * SECOND)
    return recording.save(tmp_path / "two_threads")


def test_spells_on_and_off_the_cpu(two_threads):
    assert spells(two_threads) == {
        101: [("running", 0, 1, 2), ("asleep", 0, 2, 4, 48, 80, 32), ("running", 300, 4, 5),
              ("preempted", 300, 5, 9, 16, 99)],
        102: [("asleep", 0, 3, 6), ("running", 0, 6, 7)],
        103: [("running", 0, 8, 9)]}


def test_a_window_cuts_them(two_threads):
    assert spells(two_threads, time="3.5,4.5") == {
        101: [("asleep", 0, 3.5, 4, 48, 80, 32), ("running", 300, 4, 4.5)],
        102: [("asleep", 0, 3.5, 4.5)]}


def test_those_of_several_inputs_add_up(two_threads, tmp_path):
    recording = started()
    leave(recording, 2, 7, 48, cpu=5)
    recording.switch(False, tid=101, time=3 * SECOND)
    other = recording.save(tmp_path / "other")
    rows = table("report", other, two_threads, "--event", "wait", "--by", "cpu")
    assert total(rows, "cpu", "period") == {"0": 5 * SECOND, "5": SECOND, "300": 4 * SECOND}


def test_a_lost_switch_leaves_a_gap(tmp_path):
    recording = started()
    for second, out in enumerate([False, False, True, True, False], 1):
        recording.switch(out, tid=101, time=second * SECOND)
    assert spells(recording.save(tmp_path / "data")) == {
        101: [("running", 0, 2, 3), ("asleep", 0, 4, 5)]}


def test_a_user_stack_that_comes_after_the_wait(tmp_path):
    recording = started(flags=1 << 38)
    recording.sample(CODE + 16, tid=101, time=SECOND, chain=[p.CONTEXT_DEFERRED, 7])
    recording.switch(True, tid=101, time=SECOND)
    recording.switch(False, tid=101, time=2 * SECOND)
    recording.add_timed(22, recording.words([7, 2, CODE + 16, CODE + 64]), tid=101, time=3 * SECOND)
    recording.switch(True, tid=101, time=4 * SECOND)
    recording.sample(CODE, tid=199, time=4 * SECOND, chain=[])
    assert spells(recording.save(tmp_path / "data")) == {
        101: [("asleep", 0, 1, 2, 16, 64), ("running", 0, 2, 4)]}


def traced(tracing):
    """Its samples have the size that is usual in Linux, and another layout."""
    recording = Recording([Event("sched:sched_switch", (2, 300), p.USUAL | p.RAW)], tracing=tracing)
    for second, leaves, state, arrives in [(1, 101, 1, 102), (2, 102, 0x100, 101),
                                           (4, 101, 0x10, 102)]:
        recording.sample(CODE, tid=leaves, time=second * SECOND,
                         raw=struct.pack("<8xi4xq36xi4x", arrives, state, leaves))
    return recording


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_the_tracepoint_is_read_as_the_recording_describes_it(tmp_path, form):
    (tmp_path / "data").write_bytes(form(traced(b"\x17\x08Dtracing0.6\0" + FORMAT.encode())))
    assert spells(tmp_path / "data") == {
        101: [("asleep", 0, 1, 2), ("running", 0, 2, 4)],
        102: [("running", 0, 1, 2), ("preempted", 0, 2, 4)]}


@pytest.mark.parametrize("tracing", ["", FORMAT.replace("next_pid", "next_tid"),
                                     FORMAT.replace("offset:60", "offset:66")])
def test_an_unknown_layout_is_not_guessed(tmp_path, tracing):
    path = traced(tracing.encode()).save(tmp_path / "data")
    assert spells(path) == {}
    assert "the layout of 3 samples of sched_switch is not known" in hotlock("report", path).stderr


@pytest.mark.parametrize("stacks", [3, 3000])
def test_samples_at_switches_that_repeat_keep_all_that_tells_them_apart(tmp_path, stacks):
    """With many stacks the reader's cache overflows. One thread's code is replaced half way."""
    choose = random.Random(stacks)
    recording = started()
    recording.mmap("/missing/server", CODE, 4096, pid=200, time=1)
    recording.mmap("/missing/other", CODE, 4096, pid=200, time=5 * SECOND)
    switches, slept = Counter(), Counter()
    for turn in range(8000):
        time = SECOND + turn * 10**6
        pid, cpu = choose.choice([100, 200]), choose.randrange(2)
        offset, period = 1 + choose.randrange(stacks), choose.randrange(1, 9)
        who = {"pid": pid, "cpu": cpu}
        recording.sample(2**63, misc=p.KERNEL, time=time, period=period, **who,
                         chain=[p.CONTEXT_KERNEL, 2**63, p.CONTEXT_USER, CODE + offset])
        recording.switch(True, time=time + 1, **who)
        recording.switch(False, time=time + 1 + offset, **who)
        image = "other" if pid == 200 and time >= 5 * SECOND else "server"
        switches[str(pid), str(cpu), turn // 1000] += period
        slept[image] += offset
    path = recording.save(tmp_path / "data")
    rows = table("report", path, "--event", "context-switches", "--by", "pid,cpu,time",
                 "--interval", "1s", "--limit", 0)
    assert {(row["pid"], row["cpu"], float(row["time"])): int(row["period"])
            for row in rows} == switches
    assert total(table("report", path, "--event", "wait", "--by", "image"), "image",
                 "period") == slept
