"""The compiled code of contention.c and libc's locks, with samples and registers made to order."""

import re

import pytest

from support import perfdata as p
from support.binaries import addresses, build
from support.locks import check_families_add_up
from support.oracle import instructions
from support.perfdata import Event, Recording
from support.tools import PROGRAMS, hotlock, table, total

SECOND = 10**9
HEAP, SHARED = 0x5000_0000, 0x7000_0000
# In perf's order, by their bits in the mask.
REGISTERS = dict(zip("rax rbx rcx rdx rsi rdi rbp rsp rip".split(), range(9))) | {
    f"r{number}": number + 8 for number in range(8, 16)}
FUTEX_WAIT, PRIVATE, ENOSYS = 0, 0x80, 38


class Program:
    def __init__(self, path):
        self.path = build(path, "-static", "-pthread", "-fno-omit-frame-pointer",
                          "-fno-optimize-sibling-calls", source=PROGRAMS / "contention.c")
        self.symbols, self.code = addresses(self.path), instructions(self.path)

    def find(self, function, pattern):
        """The first instruction that matches, and the address of the next."""
        body = next(body for body in self.code.values()
                    if body and body[0][0] == self.symbols[function])
        return next((body[i][1], body[i + 1][0]) for i in range(len(body))
                    if re.search(pattern, body[i][1]))

    def returns(self, *calls):
        """The stack of a function that the next one called, and so on outwards."""
        return [self.find(caller, rf"call +{self.symbols[callee]:x} ")[1]
                for callee, caller in zip(calls, calls[1:])]


class Run:
    def __init__(self, program, registers=True, pids=(100,), data=True):
        fields = p.USUAL | p.CALLCHAIN | (p.REGS_USER if registers else 0)
        mask = sum(1 << bit for bit in REGISTERS.values()) if registers else 0
        self.program = program
        self.recording = Recording([Event(name, fields=fields, registers=mask)
                                    for name in ("cpu-clock", "context-switches")])
        for pid in pids:
            self.recording.load(program.path, pid=pid)
            if data:
                self.recording.mmap("[heap]", HEAP, 1 << 20, pid=pid, data=True)
                self.recording.mmap("/dev/zero (deleted)", SHARED, 4096, pid=pid, inode=7,
                                    data=True, shared=True)
        self.recording.fork(100, 100, tid=101)

    def sample(self, ip, stack, values, kernel=(), **details):
        self.recording.sample(
            kernel[-1] if kernel else ip, chain=[*kernel, p.CONTEXT_USER, ip, *stack],
            registers=[{"rip": ip, **values}.get(name, 0) for name in REGISTERS], **details)

    def touch(self, calls, pattern, address=None, count=10, **details):
        """Samples just after an instruction, whose base register leads to `address`."""
        text, ip = self.program.find(calls[0], pattern)
        offset, base = re.search(r"(-?0x\w+)?\(%(\w+)", text).groups("0")
        self.sample(ip, self.program.returns(*calls),
                    {base: address - int(offset, 16)} if address else {}, count=count, **details)

    def sleep(self, function, stack, start, end, word, operation, value=2):
        values = {"rdi": word, "rsi": operation, "rdx": value, "rax": 2**64 - ENOSYS}
        self.sample(self.program.find(function, "syscall")[1], stack, values, event=1,
                    kernel=(p.CONTEXT_KERNEL, 0xffff_ffff_8100_0000), misc=p.KERNEL,
                    time=start * SECOND - 1)
        self.recording.switch(True, time=start * SECOND)
        self.recording.switch(False, time=end * SECOND)

    def save(self, folder, name="perf.data"):
        return self.recording.save(folder / name)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("simulated") / "contention")


def spin(program, partitions=8, **options):
    run = Run(program, **options)
    run.touch(["add_up"], "lock cmpxchg")
    run.touch(["queue_up"], "lock xadd")
    run.touch(["await_go"], "<go>")
    for index in range(partitions):
        run.touch(["get_in", "fill_buckets"], "xchg .*\\(",
                  program.symbols["buckets"] + 128 * index)
        run.touch(["pthread_mutex_lock", "use_heap"], "lock cmpxchg", HEAP + 40 * index)
    run.touch(["only_compute"], r"mov +-0x\w+\(%rbp\)", HEAP)
    return run


@pytest.fixture(scope="module")
def spinning(program):
    return spin(program).save(program.path.parent)


def test_each_kind_of_lock_is_named_with_its_caller(spinning):
    rows = table("report", spinning, "--by", "lock,caller")
    assert {(row["lock"], row["caller"], row["samples"], row["locks"]) for row in rows} == {
        ("total", "add_up", "10", "1"), ("tickets.next", "queue_up", "10", "1"),
        ("go", "await_go", "10", "1"), ("buckets[].word", "fill_buckets", "80", "8"),
        ("pthread mutex from use_heap", "use_heap", "80", "8")}
    assert ";add_up;total 10\n" in ";" + hotlock(
        "report", spinning, "--by", "lock", "--format", "folded").stdout.replace("\n", "\n;")


def test_the_overview_adds_up(spinning):
    check_families_add_up(spinning, pytest.approx(190))


def test_without_registers_there_are_callers_and_advice(program, tmp_path):
    path = spin(program, registers=False).save(tmp_path)
    done = hotlock("report", path, "--by", "lock")
    assert "atomic from fill_buckets" in done.stdout and "--user-regs" in done.stderr
    assert total(table("report", path, "--by", "lock"), "lock")["total"] == 10


def test_diff_matches_one_partition_with_eight(program, tmp_path):
    pair = [spin(program, count).save(tmp_path, f"{count}.data") for count in (1, 8)]
    rows = {row["lock"]: row for row in table("diff", *pair, "--by", "lock")}
    row = rows["pthread mutex from use_heap"]
    assert (row["base_locks"], row["locks"]) == ("1", "8")
    assert " 1/8\n" in hotlock("diff", *pair, "--by", "lock").stdout


def test_a_sleep_is_on_the_lock_that_holds_its_word(program, tmp_path):
    run, symbols, wait = Run(program), program.symbols, "__futex_abstimed_wait_common"
    stack = program.returns("__lll_lock_wait", "pthread_mutex_lock", "want_all")
    run.sleep("__lll_lock_wait", stack, 2, 3, symbols["mutex"], FUTEX_WAIT | PRIVATE)
    for start, end, caller, word in (4, 6, "pthread_rwlock_rdlock", symbols["rwlock"] + 8), (
            7, 10, "pthread_cond_wait", symbols["news"] + 40):
        stack = [program.find(caller, "call.*futex")[1], *program.returns(caller, "want_all")]
        run.sleep(wait, stack, start, end, word, FUTEX_WAIT | PRIVATE)
    run.sleep(wait, [program.find("__pthread_clockjoin_ex", "call.*futex")[1]], 11, 15, HEAP,
              FUTEX_WAIT, value=101)
    path = run.save(tmp_path)
    assert total(table("report", path, "--event", "wait", "--by", "lock"), "lock", "period") == {
        "mutex": SECOND, "rwlock": 2 * SECOND, "news": 3 * SECOND}
    assert total(table("report", path, "--by", "reason"), "reason", "period") == {
        "lock": 6 * SECOND, "idle": 4 * SECOND}


def sharing(program, folder, others, *options, **settings):
    """Each of the `others`, which are a pid and a tid, counts beside the main thread."""
    run, symbols = Run(program, **settings), program.symbols
    for who, (pid, tid) in enumerate([(100, 100), others]):
        for address in (symbols["together"] + 8 * who, symbols["same"],
                        symbols["neighbours"] + 64 * who, SHARED + 8 * who):
            run.touch(["count"], "lock add", address, 30, pid=pid, tid=tid)
        run.touch(["count_plainly"], r"mov +%\w+,(0x0)?\(%r", HEAP + 8 * who, 30, pid=pid, tid=tid)
    rows = table("report", run.save(folder), "--by", "cacheline", *options)
    return {row["cacheline"]: row["sharing"] for row in rows}


def test_threads_share_lines_falsely_truly_or_not(program, tmp_path):
    assert sharing(program, tmp_path, (100, 101)) == {
        "together": "false", "same": "true", "neighbours": "none", "neighbours+0x40": "none",
        "private memory of count_plainly": "false", "shared memory+0x0": "false"}
    assert sharing(program, tmp_path, (100, 101), "--line-size", 128)["neighbours"] == "false"


def test_processes_share_only_shared_memory(program, tmp_path):
    found = sharing(program, tmp_path, (200, 200), pids=(100, 200))
    assert found.pop("shared memory+0x0") == "false" and set(found.values()) == {"none"}
    found = sharing(program, tmp_path, (200, 200), pids=(100, 200), data=False)
    assert found["together"] == "none" and found["memory of count"] == ""
