"""Who held a lock, and who waited for it meanwhile, on timelines that are made to order."""

import json
import random

import pytest

from support.benchmark import pgbench
from support.simulated import Program
from support.timeline import MS, ProbedTimeline, Timeline
from support.tools import ROOT, hotlock, need, run, table, total

SHAPES = ["plain", "returning_early", "guarded", "split", "trying", "retrying", "nested", "reading",
          "spinning", "hammering", "by_semaphore", "consuming", "echoing", "failing"]
LOCKS_HELD = {"exclusively": 1, "sharing": 1, "in_both": 2, "outside": 0}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("holders") / "sections", "sections.c")


def milliseconds(path, event, keys, *options):
    """By the cells of the keys."""
    rows = table("report", path, "--event", event, "--by", keys, *options)
    return {tuple(row[key] for key in keys.split(",")): round(int(row["period"]) / MS, 2)
            for row in rows}


def every_call(program):
    """A sample under each call of each shape, and the sections that each shape should have."""
    line, expected, time = Timeline(program), {}, 1
    for shape in SHAPES:
        for work, locks in LOCKS_HELD.items():
            for address in line.calls(shape, work):
                line.runs(101, time, time + 1, work, stack=[address, *line.callers(shape)])
                time += 1
                if locks:
                    expected[shape, work] = expected.get((shape, work), 0) + locks
    return line, expected


@pytest.mark.parametrize("compiler, level", [("gcc", "-O2"), ("gcc", "-O1"), ("clang", "-O2")])
def test_sections_are_found_in_the_code(tmp_path, compiler, level):
    line, expected = every_call(Program(tmp_path / "p", "sections.c", level, compiler=compiler))
    assert milliseconds(line.save(tmp_path), "held", "holder,symbol") == expected


def test_they_are_found_without_debug_information(tmp_path):
    program = Program(tmp_path / "p", "sections.c")
    line, expected = every_call(program)
    run(need("strip"), "--strip-debug", program.path)
    assert milliseconds(line.save(tmp_path), "held", "holder,symbol") == expected


def test_each_section_has_its_own_lock(program, tmp_path):
    held = milliseconds(every_call(program)[0].save(tmp_path), "held", "holder,lock")
    assert {lock: time for (holder, lock), time in held.items() if holder == "nested"} == {
        "table_mutex": 2, "log_mutex": 2}
    assert held["guarded", "Store.latch"] == 1 and held["spinning", "word"] == 1


def four_holders(program):
    """One that runs, one that sleeps, one that is preempted and one in I/O, each with waiters."""
    line = Timeline(program)
    line.runs(101, 100, 200, "exclusively", "split")
    line.runs(102, 100, 200, "outside", "plain")
    line.waits(103, 100, 200)
    line.waits(104, 150, 205)
    line.sleeps(101, 300, 340, "clock_nanosleep", "nanosleep", "usleep", "napping")
    line.waits(103, 310, 340)
    line.is_preempted(101, 400, 420, "exclusively", "trying")
    line.waits(103, 400, 420)
    line.sleeps(101, 500, 510, "fdatasync", "flushing")
    line.waits(103, 500, 510, "flushing", "log_mutex")
    return line


def test_waiting_goes_to_what_the_holder_was_doing(program, tmp_path):
    path = four_holders(program).save(tmp_path)
    assert milliseconds(path, "blocking", "lock,holder,reason") == {
        ("table_mutex", "split", "running"): 150, ("table_mutex", "napping", "asleep"): 30,
        ("table_mutex", "trying", "preempted"): 20, ("log_mutex", "flushing", "I/O"): 10,
        ("table_mutex", "[lock free]", "free"): 5}
    assert milliseconds(path, "held", "holder") == {
        ("split",): 100, ("napping",): 40, ("trying",): 20, ("flushing",): 10}


def test_the_overview_leads_with_it(program, tmp_path):
    text = hotlock("report", four_holders(program).save(tmp_path)).stdout
    assert text.index("Threads ran") < text.index("73% blocked by split: running exclusively")
    assert text.index("100% blocked by flushing: ") < text.index("Functions")


@pytest.mark.parametrize("waited_ms", [10, 100])
def test_a_long_runs_overview_has_holders_if_anyone_waited(program, tmp_path, waited_ms):
    line = Timeline(program)
    line.runs(101, 0, 101000, "exclusively", "split")
    line.waits(103, 100, 100 + waited_ms)
    path, pack = line.save(tmp_path), tmp_path / "pack"
    hotlock("pack", path, "-o", pack)
    for each in path, pack:
        assert ("blocked by split" in hotlock("report", each).stdout) == (waited_ms == 100)
        assert milliseconds(each, "blocking", "holder") == {("split",): waited_ms}


def test_blocking_works_wherever_an_event_does(program, tmp_path):
    path = four_holders(program).save(tmp_path)
    chosen = "--event", "blocking"
    assert "main;split;exclusively 150000\n" in hotlock(
        "report", path, *chosen, "--format", "folded").stdout
    assert {row["symbol"] for row in table("annotate", "-i", path, *chosen, "exclusively")} == {
        "exclusively"}
    assert "sections.c:" in table("report", path, *chosen, "--by", "line", "--raw")[0]["line"]
    assert "split" in hotlock("report", path, *chosen, "--callers").stdout
    worse = four_holders(program)
    worse.waits(105, 100, 200)
    rows = table("diff", path, worse.save(tmp_path, "worse.data"), *chosen, "--by", "holder",
                 "--per", "second")
    assert float(next(row for row in rows if row["holder"] == "split")["change"]) == pytest.approx(
        100 * 100 / 150, abs=0.1)


def test_a_condition_gives_up_its_mutex(program, tmp_path):
    line = Timeline(program)
    line.waits_in(101, 10, 50, program.symbols["news"] + 40, "pthread_cond_wait", "napping")
    line.runs(102, 10, 20, "exclusively", "plain")
    assert milliseconds(line.save(tmp_path), "held", "holder") == {("plain",): 10}


def test_a_holder_that_waits_for_another_lock_is_followed(program, tmp_path):
    line = Timeline(program)
    line.sleeps(101, 10, 60, "fdatasync", "flushing")
    line.waits(102, 10, 60, "nested", "log_mutex", call=1)
    line.waits(103, 20, 60)
    rows = table("report", line.save(tmp_path), "--event", "blocking", "--by", "lock,holder,reason")
    assert [(row["lock"], row["holder"], row["reason"], int(row["period"])) for row in rows] == [
        ("log_mutex", "flushing", "I/O", 50 * MS), ("table_mutex", "nested", "lock", 40 * MS)]
    assert "waiting for log_mutex, held by flushing" in rows[1]["doing"]


def test_a_release_names_a_holder_that_slept_without_a_stack(program, tmp_path):
    line = ProbedTimeline(program)
    line.sleeps(101, 10, 50, "fdatasync", "flushing")
    line.sleeps(102, 5, 70, "fdatasync", "flushing")  # but it releases nothing
    line.waits(103, 20, 53, "flushing", "log_mutex")
    line.waits(104, 30, 53, "flushing", "log_mutex")
    line.wakes(101, 50.001, "flushing", "log_mutex")
    path = line.save(tmp_path, end=100)
    charged = milliseconds(path, "blocking", "tid,holder,reason")
    assert {row: time for row, time in charged.items() if time} == {
        ("101", "flushing", "asleep"): 50, ("", "[lock free]", "free"): 6}
    assert table("report", path, "--event", "blocking", "--by", "holder")[0]["inferred"] == "100"


def test_readers_share_the_charge(program, tmp_path):
    line = Timeline(program)
    line.runs(101, 10, 110, "sharing", "reading")
    line.runs(102, 10, 70, "sharing", "reading")
    line.waits_in(103, 10, 110, program.symbols["index_lock"] + 12, "pthread_rwlock_wrlock",
                  "reading")
    assert milliseconds(line.save(tmp_path), "blocking", "tid") == {("101",): 70, ("102",): 30}


@pytest.mark.parametrize("function, pattern", [("spinning", "pause"), ("hammering", r"xchg .*\("),
                                               ("retrying", "call.*sched_yield")])
def test_spinning_is_waiting(program, tmp_path, function, pattern):
    line = Timeline(program)
    line.runs(101, 10, 110, "exclusively", function)
    line.spins(102, 30, 110, function, pattern)
    path = line.save(tmp_path)
    assert milliseconds(path, "blocking", "holder,symbol") == {(function, "exclusively"): 80}
    assert f"100% blocked by {function}: running exclusively" in hotlock("report", path).stdout


def test_waiting_without_a_holder_in_sight_is_unknown(program, tmp_path):
    line = Timeline(program)
    line.waits(101, 10, 1010)
    assert milliseconds(line.save(tmp_path), "blocking", "holder,reason") == {
        ("", "unknown"): 990, ("[lock free]", "free"): 10}


@pytest.mark.parametrize("seed", range(6))
def test_no_waiting_is_lost_or_counted_twice(program, tmp_path, seed):
    """Even where the samples contradict each other."""
    dice, line, waited = random.Random(seed), Timeline(program), 0
    for tid in range(101, 108):
        time = 1
        while time < 500:
            span = tid, time, time + dice.randint(1, 30)
            kind = dice.randrange(5)
            if kind < 2:
                line.waits(*span, *dice.choice([("plain",), ("nested", "log_mutex", 1)]))
                waited += span[2] - time
            elif kind == 2:
                line.sleeps(*span, "fdatasync", "flushing")
            else:
                line.runs(*span, dice.choice(["exclusively", "in_both", "outside"]), "nested")
            time = span[2] + 1
    path = line.save(tmp_path)
    for keys, *options in ["holder"], ["time", "--interval", "0.007"], ["lock,stack"]:
        rows = table("report", path, "--event", "blocking", "--by", keys, *options)
        assert sum(int(row["period"]) for row in rows) == pytest.approx(waited * MS, rel=1e-9)


def machine_table(path, name):
    tables = json.loads(hotlock("report", path, "--format", "json").stdout)["tables"]
    return next(each["rows"] for each in tables if each["name"] == name)


def test_the_ceiling_follows_from_exclusive_time_alone(program, tmp_path):
    line = Timeline(program)
    for time in range(0, 1000, 10):
        line.runs(101, time, time + 4, "exclusively", "plain")
        line.runs(101, time + 4, time + 10, "sharing", "reading")
    path = line.save(tmp_path, end=1000)
    path.with_suffix(".txt").write_text(pgbench(100, seconds=1))
    [ceiling] = machine_table(path, "ceilings")
    assert (ceiling["lock"], ceiling["held"], ceiling["tps"]) == (
        "table_mutex", pytest.approx(40), pytest.approx(250))
    assert ceiling["times_low"] < 2.5 < ceiling["times_high"]
    assert "table_mutex allows at most about 250 tps (" in hotlock("report", path).stdout


def test_one_client_gives_a_ceiling_without_an_address(program, tmp_path):
    line = Timeline(program)
    line.runs(101, 0, 500, "exclusively", "guarded")
    assert "Store.latch allows at most about 2.00 times this run's throughput" in hotlock(
        "report", line.save(tmp_path, end=1000)).stdout


def test_a_pack_keeps_the_holders(program, tmp_path):
    path = four_holders(program).save(tmp_path, end=600)
    hotlock("pack", path, "-o", tmp_path / "pack")
    for event in "held", "blocking":
        question = "--event", event, "--by", "lock,holder,reason,stack"
        assert table("report", tmp_path / "pack", *question) == table("report", path, *question)
    assert total(table("report", tmp_path / "pack", "--event", "held", "--time", "0.3s,0.5s",
                       "--by", "holder"), "holder", "period") == {
        "napping": 40 * MS, "trying": 20 * MS}


@pytest.mark.parametrize("question", ["--event blocking", "--by holder", "--time 0s,1s"])
def test_a_pack_of_format_1_says_what_it_lacks(question):
    done = hotlock("report", ROOT / "tests/packs/1.hotlock", *question.split(), status=1)
    assert "format 1" in done.stderr


def test_a_filter_on_a_lock_keeps_its_holders(program, tmp_path):
    text = hotlock("report", four_holders(program).save(tmp_path), "--lock", "log_mutex").stdout
    assert "100% blocked by flushing" in text and "table_mutex" not in text
