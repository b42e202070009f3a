"""Waits, addresses and lock files, on inputs made to order so that the answers are exact."""

import random
import struct
from collections import Counter

import pytest

from support import perfdata as p
from support.binaries import BIAS, addresses, build
from support.perfdata import Event, Recording
from support.tools import hotlock, parse_tsv, table, total

SECOND = 10**9
SHARED = 0x7000_0000
DI_AND_IP = 1 << 5 | 1 << 8
SOURCE = r"""
asm(".text\n"
    ".type take, @function\n take: lock btsl $0, (%rdi)\n taken: jc take\n ret\n"
    ".size take, . - take\n"
    ".type chase, @function\n chase: mov (%rdi), %rdi\n chased: ret\n .size chase, . - chase\n"
    ".type peek, @function\n peek: mov (%rdi), %rax\n peeked: ret\n .size peek, . - peek\n");
int main(void) { return 0; }
"""


def waits(path, key="tid", *options, column="period"):
    return total(table("report", path, "--event", "wait", "--by", key, *options), key, column)


def sleep(recording, start, end, **details):
    recording.switch(True, time=start, **details)
    details.pop("preempted", None)
    recording.switch(False, time=end, **details)


@pytest.fixture
def sleepers():
    recording = Recording()
    recording.sample(0x1000, time=SECOND)
    sleep(recording, 2 * SECOND, 5 * SECOND, tid=101)
    sleep(recording, 6 * SECOND, 7 * SECOND, tid=101, preempted=True)
    recording.switch(True, tid=102, time=7 * SECOND)
    recording.sample(0x1000, time=9 * SECOND)
    return recording


def test_waits_by_thread_with_advice(sleepers, tmp_path):
    path = sleepers.save(tmp_path / "perf.data")
    assert waits(path) == {"101": 4 * SECOND, "102": 2 * SECOND}
    assert waits(path, column="samples") == {"101": 2, "102": 1}
    assert waits(path, "reason") == {"other": 5 * SECOND, "preempted": SECOND}
    assert waits(path, "tid", "--time", "3,6.5") == {"101": 2.5 * SECOND}
    section = hotlock("report", path).stdout.split("Off the CPU")[1]
    assert " 102 " in section and "hotlock-record" in section


def test_a_thread_that_has_ended_does_not_wait(sleepers, tmp_path):
    sleepers.add_timed(4, sleepers.pack("iiiiQ", 100, 1, 103, 1, 0), time=3 * SECOND)
    sleepers.switch(True, tid=103, time=4 * SECOND)
    assert "103" not in waits(sleepers.save(tmp_path / "perf.data"))


def test_no_switches_no_wait(tmp_path):
    recording = Recording()
    recording.sample(0x1000)
    done = hotlock("report", recording.save(tmp_path / "perf.data"), "--event", "wait", status=1)
    assert "hotlock-record" in done.stderr


def test_the_order_of_records_in_a_round_makes_no_difference(tmp_path):
    dice, recording, expected = random.Random(1), Recording(), Counter()
    for turn in range(1, 30):
        first = len(recording.records)
        for tid in range(101, 106):
            start = turn * SECOND + dice.randrange(1000)
            expected[str(tid)] += (length := dice.randrange(1, SECOND // 2))
            sleep(recording, start, start + length, tid=tid)
        batch = recording.records[first:]
        recording.records[first:] = dice.sample(batch, len(batch))
        recording.add(68)
    assert waits(recording.save(tmp_path / "perf.data")) == expected


@pytest.mark.parametrize("layout", ["8x16xi4xq16xi4x4x", "12x16xi4x4xq16xi4x4x", "8x16xi4xi16xi4x"])
def test_waits_from_the_tracepoint(tmp_path, layout):
    recording = Recording([Event("sched:sched_switch", (2, 300), p.USUAL | p.RAW)])
    asleep, preempted, dead = 1, 0x100, 0x10
    for second, leaves, state, arrives in [(1, 101, asleep, 102), (2, 102, preempted, 0),
                                           (4, 0, 0, 101), (7, 101, dead, 102), (8, 102, dead, 0)]:
        recording.sample(0x1000, tid=leaves, time=second * SECOND,
                         raw=struct.pack("<" + layout, leaves, state, arrives))
    path = recording.save(tmp_path / "perf.data")
    assert waits(path) == {"101": 3 * SECOND, "102": 5 * SECOND}
    assert waits(path, "reason")["preempted"] == 5 * SECOND


def test_a_wait_without_an_end_is_counted_and_left_out(sleepers, tmp_path):
    sleepers.switch(True, tid=102, time=8 * SECOND)
    done = hotlock("report", sleepers.save(tmp_path / "perf.data"), "--by", "tid", "--event",
                   "wait", "--format", "tsv")
    assert total(parse_tsv(done.stdout), "tid", "period") == {"101": 4 * SECOND, "102": SECOND}
    assert "1 of 4 waits are left out" in done.stderr


def test_a_lost_sample_does_not_end_the_waits_that_are_open(sleepers, tmp_path):
    sleepers.lost(1)
    sleepers.switch(True, tid=103, time=2 * SECOND)
    sleepers.sample(0x1000, tid=103, time=4 * SECOND)  # so its wake-up was among the lost
    path = sleepers.save(tmp_path / "perf.data")
    assert waits(path) == {"101": 4 * SECOND, "102": 2 * SECOND}
    assert "1 thread was never seen to wake" in hotlock("report", path).stderr


class Server:
    """Two processes of one small program, with one shared object at different addresses."""

    def __init__(self, binary, fields=p.REGS_USER):
        self.places = {name: address + BIAS for name, address in addresses(binary).items()}
        self.recording = Recording([Event(fields=p.USUAL | fields, registers=DI_AND_IP)])
        for pid in (100, 200):
            self.recording.load(binary, BIAS, pid)
            self.recording.mmap("/SYSV00001234 (deleted)", SHARED * pid, 1 << 28, pid=pid, inode=7,
                                data=True, shared=True)

    def touch(self, place, offset, count=1, pid=100):
        ip = self.places[place]
        self.recording.sample(ip, count, pid=pid, registers=[SHARED * pid + offset, ip])


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    source = tmp_path_factory.mktemp("made") / "server.c"
    source.write_text(SOURCE)
    return build(source.with_suffix(""), source=source)


@pytest.fixture
def partitions(binary, tmp_path):
    server = Server(binary)
    server.touch("taken", 0x100, 30)
    for index in range(16):
        server.touch("taken", 0x8000 + 128 * index, 10, pid=200)
        server.touch("taken", 0x8000 + 128 * index, 160 if index == 3 else 0)
    server.touch("chased", 0x100, 50)
    return server.recording.save(tmp_path / "perf.data")


def test_an_array_in_shared_memory_is_one_row_across_processes(partitions):
    rows = table("report", partitions, "--by", "lock")
    assert [(float(row["samples"]), row["locks"], float(row["skew"]), row["hottest"])
            for row in rows] == [(320, "16", 8.5, "/SYSV00001234+0x8180"),
                                 (30, "1", 1, "/SYSV00001234+0x100")]


def test_names_by_mapping_and_by_address(partitions, tmp_path):
    (tmp_path / "names").write_text(f"Parts /SYSV00001234+0x8000 2048\n"
                                    f"Registry {SHARED * 100 + 0x100:#x} 4 # in the first\n")
    rows = table("report", partitions, "--by", "lock", "--lock-names", tmp_path / "names")
    assert total(rows, "lock") == {"Parts": 320, "Registry": 30}


def test_a_name_that_starts_as_its_familys_does_is_shown_as_any_other(partitions, tmp_path):
    def shown(name):
        (tmp_path / "names").write_text(f"{name} /SYSV00001234+0x8000 2048\n")
        return hotlock("report", partitions, "--by", "lock", "--lock-names", tmp_path / "names",
                       "--format", "markdown").stdout

    assert shown("atomic_parts") == shown("shared_parts").replace("shared", "atomic")


@pytest.mark.parametrize("name, label", [("server", "arena.mutex"), ("libc.so.6", "arena")])
def test_a_lock_of_the_runtime_is_named_without_debug_information(tmp_path, name, label):
    (tmp_path / "a.c").write_text(SOURCE + "struct { int mutex; long bins[9]; } arena;")
    server = Server(build(tmp_path / name, source=tmp_path / "a.c"))
    server.touch("taken", server.places["arena"] - SHARED * 100, 10)
    path = server.recording.save(tmp_path / "perf.data")
    assert total(table("report", path, "--by", "lock"), "lock") == {label: 10}


def test_an_overwritten_register_is_not_used(partitions):
    done = hotlock("report", partitions, "--by", "cacheline", "--format", "tsv")
    assert total(parse_tsv(done.stdout), "cacheline")["shared memory+0x100"] == 30
    assert "87.5% of the samples have a usable address" in done.stderr and "inferred" in done.stderr


def test_memory_samples_need_no_registers(binary, tmp_path):
    server = Server(binary, p.ADDR | p.DATA_SRC)
    unavailable, load, store = 1, 2, 4
    for pid, place, offset, source in [(100, "take", 0, store), (200, "peek", 8, load),
                                       (200, "peek", 64, unavailable)]:
        server.recording.sample(server.places[place], 9, pid=pid, address=SHARED * pid + offset,
                                source=source, misc=p.USER | p.EXACT_IP)
    path = server.recording.save(tmp_path / "perf.data")
    row, = table("report", path, "--by", "cacheline")
    assert [row[name] for name in ("sharing", "offsets", "reads", "writes")] == [
        "false", "0, 8", "9", "9"]
    assert table("report", path, "--by", "lock")[0]["hottest"] == "/SYSV00001234+0x0"


@pytest.mark.full
def test_data_cannot_crowd_out_locks_whatever_the_jobs(binary, tmp_path):
    server = Server(binary)
    for offset in range(800_000):
        server.touch("peeked", offset)
    server.touch("taken", 1 << 24, 7)
    path = server.recording.save(tmp_path / "perf.data")
    one, four = (hotlock("report", path, "--by", "cacheline", "--format", "tsv", "--jobs", jobs)
                 for jobs in (1, 4))
    assert one.stdout == four.stdout and "13,569 samples lost theirs" in one.stderr
    assert total(parse_tsv(one.stdout), "cacheline")["shared memory+0x1000000"] == 7


TABLE = """\
samples  %        image name               symbol name
400      40.0000  postgres                 LWLockAcquire
250      25.0000  postgres                 s_lock
200      20.0000  postgres                 BufferGetBlockNumber
100      10.0000  postgres                 LWLockRelease
50        5.0000  vmlinux                  _raw_spin_lock
"""


def test_a_table_of_symbols_has_locks_by_the_catalogue(tmp_path):
    (tmp_path / "table").write_text(TABLE)
    assert total(table("report", tmp_path / "table", "--by", "lock"), "lock") == {
        "LWLock": 500, "spinlock": 250, "kernel spinlock": 50}
    assert "Locks: 80.0% of all samples" in hotlock("report", tmp_path / "table").stdout
    (tmp_path / "mine").write_text("family page latch\n  acquiring BufferGet*\nignore s_lock\n")
    rows = table("report", tmp_path / "table", "--by", "lock",
                 "--lock-catalogue", tmp_path / "mine")
    assert total(rows, "lock") == {"LWLock": 500, "page latch": 200, "kernel spinlock": 50}


def test_the_caller_is_outside_the_locks_own_frames(tmp_path):
    (tmp_path / "folded").write_text(
        "main;GetSnapshotData;LWLockAcquire;LWLockAttemptLock 5\n"
        "main;XLogFlush;LWLockAcquireOrWait;PGSemaphoreLock;sem_wait 3\n"
        "main;LockRelationOid;LockAcquireExtended;s_lock;perform_spin_delay 2\n"
        "main;LockRelationOid;LockAcquireExtended;hash_search 7\n")
    (tmp_path / "mine").write_text("family LWLock\n  likely Snapshots GetSnapshotData\n")
    rows = table("report", tmp_path / "folded", "--by", "lock,caller",
                 "--lock-catalogue", tmp_path / "mine")
    assert [(row["family"], row["caller"], row["likely"]) for row in rows] == [
        ("LWLock", "GetSnapshotData", "Snapshots"), ("LWLock", "XLogFlush", ""),
        ("spinlock", "LockAcquireExtended", "")]


@pytest.mark.parametrize("flag, text, complaint", [
    ("--lock-catalogue", "# mine\nacquiring f", "file:2: 'acquiring' needs a family"),
    ("--lock-catalogue", "famly x", "file:1: "),
    ("--lock-names", "a 0x10", "file:1: a line is NAME"),
    ("--lock-names", "a 0x10 16\nb 0x18 16", "a and b overlap"),
    ("--lock-names", "a ten 1", "'ten' is not a number"),
])
def test_a_bad_file_is_refused_with_its_line(tmp_path, flag, text, complaint):
    (tmp_path / "table").write_text(TABLE)
    (tmp_path / "file").write_text(text)
    assert complaint in hotlock("report", tmp_path / "table", flag, tmp_path / "file",
                                status=1).stderr
