"""Slices, windows and episodes, on timelines that are made to order."""

import random

import pytest

from support.simulated import Program, Run
from support.timeline import MS, Timeline
from support.tools import hotlock, table, total

WORKERS = range(101, 105)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("time") / "sections", "sections.c")


def work(line, since, until, dice):
    """Each worker runs, and waits for the lock for about a fifth of its time."""
    for tid in WORKERS:
        for time in range(since, until, 10):
            waited = dice.randint(1, 3)
            line.runs(tid, time, time + 10 - waited, "outside", "plain")
            line.waits(tid, time + 10 - waited, time + 10)


@pytest.fixture(scope="module")
def stalled(program):
    """Five seconds, in the third of which a holder sleeps."""
    line, dice = Timeline(program), random.Random(1)
    work(line, 0, 2000, dice)
    line.sleeps(105, 2000, 3000, "clock_nanosleep", "nanosleep", "usleep", "napping")
    for tid in WORKERS:
        line.waits(tid, 2000.001, 3000)
    work(line, 3000, 5000, dice)
    return line.save(program.path.parent, end=5000)


def test_a_stall_is_an_episode(stalled):
    [line] = [line for line in hotlock("report", stalled).stdout.splitlines() if "usually" in line]
    assert line.startswith("2s to 3s: 4.0 threads waited for table_mutex")
    assert "blocked by napping: asleep in" in line


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_run_has_none(program, tmp_path, seed):
    line = Timeline(program)
    work(line, 0, 3000, random.Random(seed))
    text = hotlock("report", line.save(tmp_path)).stdout
    assert "on locks" in text and "usually" not in text


def test_a_long_wait_is_divided_among_its_slices(stalled):
    rows = table("report", stalled, "--event", "held", "--by", "time", "--interval", "0.4")
    assert [(float(row["time"]), int(row["period"])) for row in rows] == [
        (2.0, 400 * MS), (2.4, 400 * MS), (2.8, 200 * MS)]


def test_slices_add_up_to_the_whole(stalled):
    whole = total(table("report", stalled, "--by", "symbol"), "event", "period")
    for interval in "1", "30ms":
        rows = table("report", stalled, "--by", "time", "--interval", interval)
        assert total(rows, "event", "period") == whole


def test_a_window_counts_from_the_start(stalled):
    rows = table("report", stalled, "--event", "blocking", "--by", "holder", "--time", "2.5s,2.75s")
    assert total(rows, "holder", "period") == {"napping": 1000 * MS}


def test_an_empty_window_gives_the_range(stalled):
    assert "5.0" in hotlock("report", stalled, "--time", "8s,9s").stderr


def test_diff_compares_two_windows(stalled):
    rows = table("diff", f"{stalled}@0s,2s", f"{stalled}@2s,3s", "--event", "wait", "--by", "lock")
    [row] = [row for row in rows if row["lock"] == "table_mutex"]
    assert float(row["change"]) == pytest.approx(400, rel=0.05)


@pytest.mark.parametrize("later, verdict", [(0, "false"), (200, "none")])
def test_sharing_needs_threads_at_the_same_time(tmp_path, later, verdict):
    program = Program(tmp_path / "contention", "contention.c")
    run = Run(program)
    for time, who in sorted((step + who * later, who) for step in range(200) for who in (0, 1)):
        run.touch(["count"], "lock add", program.symbols["together"] + 8 * who, 1, tid=100 + who,
                  time=10**10 + time * 10 * MS + who)
    [row] = table("report", run.save(tmp_path), "--by", "cacheline")
    assert row["sharing"] == verdict


def test_people_get_the_slices_in_order_of_time(stalled):
    text = hotlock("report", stalled, "--event", "wait", "--by", "time", "--interval", 1).stdout
    assert [line.split()[3] for line in text.splitlines()[-5:]] == list("01234")
