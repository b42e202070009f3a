"""Which lock a sample or a sleep is about, and what is no lock, on recordings made to order."""

import json

import pytest

from support import perfdata as p
from support.perfdata import Event
from support.simulated import FUTEX_WAIT, HEAP, PRIVATE, SECOND, SHARED, Program, Run
from support.tools import hotlock, table, total

WAIT = "__lll_lock_wait"


@pytest.fixture(scope="module", params=["-g", "-g0"])
def program(request, tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("identity") / "bank", "bank.c", request.param)
    program.has_types = request.param == "-g"
    return program


def take(run, caller, address, count=10):
    run.touch(["pthread_mutex_lock", caller], "lock cmpxchg", address, count)


def sleep(run, caller, address, start, end):
    stack = run.program.returns(WAIT, "pthread_mutex_lock", caller)
    run.sleep(WAIT, stack, start, end, address, FUTEX_WAIT | PRIVATE)


def labels(path, event="cpu-clock", *options):
    return total(table("report", path, "--event", event, "--by", "lock", *options), "lock")


def test_a_name_does_not_depend_on_who_calls_most(program, tmp_path):
    paths = []
    for deposits in 52, 48:
        run = Run(program)
        take(run, "deposit", HEAP, deposits)
        take(run, "withdraw", HEAP, 100 - deposits)
        paths.append(run.save(tmp_path, f"{deposits}.data"))
    name = "Bank.vault" if program.has_types else "pthread mutex from deposit, withdraw"
    assert labels(paths[0]) == labels(paths[1]) == {name: 100}


def test_a_diff_matches_a_lock_that_only_some_of_its_takers_were_seen_at(program, tmp_path):
    one, other = Run(program), Run(program)
    take(one, "deposit", HEAP), take(one, "withdraw", HEAP), take(other, "withdraw", HEAP + 512, 20)
    rows = table("diff", one.save(tmp_path, "a"), other.save(tmp_path, "b"), "--by", "lock")
    assert [(row["base"], row["value"]) for row in rows if row["lock"]] == [("100", "100")]


def test_a_pack_names_a_lock_that_only_the_code_points_to(program, tmp_path):
    run = Run(program, registers=False)
    take(run, "open_central", None)
    path = run.save(tmp_path)
    hotlock("pack", path, "-o", tmp_path / "pack")
    name = "central.desk.inner" if program.has_types else "central+0x80"
    assert labels(path) == labels(tmp_path / "pack") == {name: 10}


@pytest.mark.parametrize("taker", ["take_any", "deposit"])
def test_arrays_that_one_function_takes_stay_apart(program, tmp_path, taker):
    run = Run(program)
    for index in range(8):
        take(run, taker, HEAP + 64 * index, 1)
        take(run, taker, HEAP + 0x80000 + 64 * index, 2)
    assert sorted(labels(run.save(tmp_path)).values()) == [8, 16]


def test_an_element_that_was_only_seen_released_stays_in_its_array(program, tmp_path):
    run = Run(program)
    for index in range(8):
        if index not in (0, 4, 7):
            take(run, "take_any", HEAP + 64 * index, 1)
        run.touch(["__pthread_mutex_unlock_usercnt"], r"xchg .*\(", HEAP + 64 * index, 1)
    assert list(labels(run.save(tmp_path)).values()) == [13]


def test_a_wrapper_is_seen_through(program, tmp_path):
    run = Run(program)
    run.touch(["pthread_mutex_lock", "step_in", "open_door"], "lock cmpxchg", HEAP + 64)
    run.touch(["pthread_mutex_lock", "step_in", "open_desk"], "lock cmpxchg", HEAP + 128, 20)
    assert labels(run.save(tmp_path)) == (
        {"Bank.door": 10, "Bank.desk": 20} if program.has_types else
        {"pthread mutex from open_door": 10, "pthread mutex from open_desk": 20})


def test_a_sleep_that_lost_its_lock_takes_no_neighbours_name(program, tmp_path):
    run = Run(program)
    take(run, "deposit", HEAP)
    run.sleep(WAIT, [], 2, 3, 0, FUTEX_WAIT | PRIVATE)
    assert labels(run.save(tmp_path), "wait") == {"unknown pthread mutex": 1}


@pytest.fixture
def waiting(program, tmp_path):
    """The vault is seldom used, but waited for; another lock is used often, and never."""
    run = Run(program)
    take(run, "deposit", HEAP, 5)
    take(run, "take_any", HEAP + 4096, 500)
    for turn in range(200):
        sleep(run, "deposit", HEAP, 2 + turn, 2 + turn + (0.5 if turn == 7 else 0.001))
    return run.save(tmp_path)


def test_the_overview_ranks_locks_by_their_cost(waiting):
    text = hotlock("report", waiting).stdout
    costly, used_often = text.split("Locks: ")[1].split("Off the CPU")[0].split("Used often")
    assert "deposit" in costly and "take_any" in used_often and "take_any" not in costly
    assert "context-switches" not in text
    assert "context-switches" in hotlock("report", waiting, "--event", "context-switches").stdout


def test_a_wait_has_the_programs_function_and_its_lengths(waiting):
    row, = table("report", waiting, "--event", "wait", "--by", "symbol,reason", "--reason", "lock")
    assert row["symbol"] == "deposit"
    assert (float(row["longest"]), float(row["p99"])) == pytest.approx((500, 1), rel=1e-3)
    assert not table("report", waiting, "--event", "wait", "--by", "symbol", "--reason", "idle")


def test_a_narrow_table_keeps_the_name_whole(waiting, tmp_path):
    name = "TheLockThatGuardsEveryAccountOfTheWholeBank"
    (tmp_path / "names").write_text(f"{name} {HEAP:#x} 40")
    text = hotlock("report", waiting, "--width", 72, "--lock-names", tmp_path / "names").stdout
    assert name in text.split("Locks: ")[1] and max(map(len, text.splitlines()[1:])) <= 72


def test_the_default_diff_shows_a_lock_that_rose(program, tmp_path):
    for side, length in ("a", 0.001), ("b", 0.47):
        (tmp_path / side).mkdir()
        for number in range(4):
            run = Run(program)
            take(run, "deposit", HEAP)
            sleep(run, "deposit", HEAP, 2, 2 + length * (1 + number / 100))
            run.recording.sample(0x1000, time=3 * SECOND)
            run.save(tmp_path / side, f"{number}.data")
    done = hotlock("diff", tmp_path / "a", tmp_path / "b", "--per", "second", "--format", "json")
    rows, = (each["rows"] for each in json.loads(done.stdout)["tables"] if each["name"] == "locks")
    row, = (row for row in rows if row["event"] == "wait")
    assert row["verdict"] == "higher" and row["value"] / row["base"] == pytest.approx(470, rel=0.01)


@pytest.fixture
def noted(program, tmp_path):
    """As from hotlock-record: a breakpoint before each sleep, and notes after the end."""
    run = Run(program)
    probe = program.find(WAIT, "syscall")[1] - 2
    usual = run.recording.events[0]
    run.recording.events[1] = Event(f"mem:{probe:#x}:x", (5, 0), usual.fields,
                                    registers=usual.registers, address=probe)
    run.recording.notes = (f"[markers]\n{probe:#x}=futex\n[roles]\n100=backend\n[recording]\n"
                           f"unseen=the moon (clouds)\nlock-names=Parts {SHARED:#x} 40 64 16\\n\n")
    stack = program.returns(WAIT, "pthread_mutex_lock", "take_any")
    # The third finds the lock free after all, and sleeps elsewhere a millisecond later.
    for start, part, delay in (2, 3, 5000), (4, 9, 5000), (6, 9, 1000000):
        run.sample(probe, stack, {"rdi": SHARED + 64 * part, "rsi": FUTEX_WAIT}, event=1,
                   time=start * SECOND - delay)
        run.recording.switch(True, time=start * SECOND)
        run.recording.switch(False, time=(start + 1) * SECOND)
    run.sample(probe, stack, {}, count=7)
    take(run, "take_any", SHARED, 10)
    return run.save(tmp_path)


def test_notes_name_locks_partitions_and_roles(noted):
    rows = table("report", noted, "--event", "wait", "--by", "role,lock,partition")
    assert {(row["role"], row["lock"], row["partition"], row["period"]) for row in rows} == {
        ("backend", "Parts", part, str(SECOND)) for part in ("3", "9")}
    assert total(table("report", noted, "--by", "reason"), "reason") == {"lock": 2, "other": 1}


def test_the_time_of_a_breakpoint_is_not_the_programs(noted):
    text = hotlock("report", noted).stdout
    assert "10 samples of cpu-clock" in text and "7 more samples went to the recording's" in text
    assert "cannot show the moon (clouds)" in text and "mem:" not in text


def test_plain_perf_is_told_what_it_cannot_answer(tmp_path):
    recording = p.Recording()
    recording.sample(0x1000)
    text = hotlock("report", recording.save(tmp_path / "perf.data")).stdout
    assert "cannot show which lock is which, who takes and holds them, how long" in text
