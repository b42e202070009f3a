"""The compiled code of contention.c and libc's locks, with samples and registers made to order."""

import pytest

from support.locks import check_families_add_up
from support.simulated import FUTEX_WAIT, HEAP, PRIVATE, SECOND, SHARED, Program, Run
from support.tools import hotlock, table, total


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("simulated") / "contention", "contention.c")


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
        ("tickets.next", "queue_up", "10", "1"),  # but not the counter in add_up
        ("go", "await_go", "10", "1"), ("buckets[].word", "fill_buckets", "80", "8"),
        ("pthread mutex from use_heap", "use_heap", "80", "8")}
    assert ";await_go;go 10\n" in ";" + hotlock(
        "report", spinning, "--by", "lock", "--format", "folded").stdout.replace("\n", "\n;")


def test_the_overview_adds_up(spinning):
    check_families_add_up(spinning, pytest.approx(180))


def test_without_registers_there_are_callers_and_advice(program, tmp_path):
    path = spin(program, registers=False).save(tmp_path)
    done = hotlock("report", path, "--by", "lock")
    assert "atomic from fill_buckets" in done.stdout and "hotlock-record" in done.stderr
    assert total(table("report", path, "--by", "lock"), "lock")["go"] == 10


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
        "mutex": SECOND, "rwlock": 2 * SECOND}
    assert total(table("report", path, "--by", "reason"), "reason", "period") == {
        "lock": 3 * SECOND, "condition": 3 * SECOND, "idle": 4 * SECOND}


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
