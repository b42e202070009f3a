"""Locks, waits and cache lines, on real recordings of programs whose answers are known.

Where samples fall depends on the machine. test_locks_simulated.py has the same cases without that.
"""

import pytest

from support.locks import check_families_add_up
from support.tools import BUILD, PROGRAMS, compile_program, hotlock, record, table, total

pytestmark = [pytest.mark.alone, pytest.mark.full]

REGISTERS = ("-F", 10000, "--user-regs")
SWITCHES = ("-e", "context-switches/period=1/", "--switch-events", "--user-regs")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("locks") / "contention",
                           PROGRAMS / "contention.c", "-pthread", "-fno-omit-frame-pointer",
                           "-fno-optimize-sibling-calls")


@pytest.fixture(scope="module")
def spinning(program):
    return record(program.with_name("spin.data"), program, "spin", options=(*REGISTERS, "-g", "-d"))


def rows_by(key, path, *options):
    return {row[key]: row for row in table("report", path, "--by", key, *options)}


def test_each_kind_of_lock_is_named_with_its_caller(spinning):
    rows = table("report", spinning, "--by", "lock,caller")
    found = {(row["lock"], row["caller"]) for row in rows if float(row["samples"]) >= 5}
    assert found >= {("tickets.next", "queue_up"), ("go", "await_go"),
                     ("buckets[].word", "fill_buckets"),
                     ("pthread mutex from use_heap", "use_heap")}
    assert not table("report", spinning, "--by", "lock", "--symbol", "only_compute")


def test_an_array_is_one_row(spinning):
    rows = rows_by("lock", spinning)
    for label in ("buckets[].word", "pthread mutex from use_heap"):
        assert rows[label]["locks"] == "8" and 1 <= float(rows[label]["skew"]) < 4


def test_the_overview_adds_up(spinning):
    samples = sum(total(table("report", spinning, "--by", "lock"), "lock").values())
    check_families_add_up(spinning, pytest.approx(samples, abs=0.1))


def test_without_registers_there_are_callers_and_advice(program, tmp_path):
    path = record(tmp_path / "perf.data", program, "spin", options=("-F", 10000, "-g"))
    done = hotlock("report", path, "--by", "lock")
    assert "atomic from fill_buckets" in done.stdout and "hotlock-record" in done.stderr
    assert "go" in rows_by("lock", path)  # its address is in the instruction


def test_a_flame_graph_can_be_divided_by_lock(spinning):
    folded = hotlock("report", spinning, "--by", "lock", "--format", "folded").stdout
    assert ";await_go;go " in folded


@pytest.mark.parametrize("stacks", [("-g",), ("--call-graph", "dwarf,2048")], ids=["fp", "dwarf"])
def test_sleep_agrees_with_the_programs_clock(program, tmp_path, stacks):
    path = record(tmp_path / "perf.data", "sh", "-c", f"exec {program} sleep >{tmp_path}/waits",
                  options=(*SWITCHES, *stacks))
    clock = {name: int(waited)
             for name, waited in map(str.split, (tmp_path / "waits").read_text().splitlines())}
    waits = total(table("report", path, "--event", "wait", "--by", "lock"), "lock", "period")
    # With frame pointers alone, only a chance sample shows that a rwlock's futex is a lock's.
    for name in ["mutex"] if stacks == ("-g",) else ["mutex", "rwlock"]:
        assert waits[name] == pytest.approx(clock[name], rel=0.1)
    reasons = total(table("report", path, "--by", "reason"), "reason", "period")
    assert "news" not in waits  # and a join is idle
    assert reasons["lock"] + reasons["condition"] == pytest.approx(sum(clock.values()), rel=0.1)
    assert reasons["idle"] >= 0.8e9


def verdicts(program, path, mode, *options, line_size=64):
    if not path.exists():
        record(path, program, mode, options=(*REGISTERS, *options))
    rows = table("report", path, "--by", "cacheline", "--line-size", line_size)
    return {row["cacheline"]: row["sharing"] for row in rows if float(row["samples"]) >= 20}


def test_threads_share_lines_falsely_truly_or_not(program, tmp_path):
    assert verdicts(program, tmp_path / "perf.data", "lines", "-d").items() >= {
        "together": "false", "same": "true", "neighbours": "none", "neighbours+0x40": "none",
        "private memory of count_plainly": "false", "shared memory+0x0": "false"}.items()
    in_pairs = verdicts(program, tmp_path / "perf.data", "lines", line_size=128)
    assert in_pairs["neighbours"] == "false"


def test_processes_share_only_shared_memory(program, tmp_path):
    found = verdicts(program, tmp_path / "mapped.data", "processes", "-d")
    assert found.pop("shared memory+0x0") == "false" and set(found.values()) == {"none"}
    found = verdicts(program, tmp_path / "unmapped.data", "processes")
    assert found["together"] == "none" and found["memory of count"] == ""


def record_lockbench(folder, variant):
    return record(folder / f"{variant}.data", BUILD / "samples/lockbench" / f"lockbench-{variant}",
                  "-c", 2, "-s", 1, "-t", 200000, options=(*REGISTERS, "-g", "-d"))


@pytest.mark.parametrize("variant, is_packed", [("base", True), ("stride64", False)])
def test_lockbenchs_semaphores(tmp_path, variant, is_packed):
    lines = rows_by("cacheline", record_lockbench(tmp_path, variant))
    assert (lines["semaphores+0x0"]["sharing"] == "false") == is_packed


def test_diff_matches_one_partition_with_128(tmp_path):
    paths = [record_lockbench(tmp_path, f"partitions{count}") for count in (1, 128)]
    label = "atomic in partition_locks from *"
    one, many = (int(table("report", path, "--by", "lock", "--lock", label)[0]["locks"])
                 for path in paths)
    assert one == 1 and 8 < many <= 128
    row, = (row for row in table("diff", *paths, "--by", "lock") if label[:-1] in row["lock"])
    assert float(row["base"]) > 0 and float(row["value"]) > 0
    assert (row["base_locks"], row["locks"]) == ("1", str(many))
