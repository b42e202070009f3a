"""What counts as a run, and what --fail-if says of runs that cannot show a regression."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest

from support.benchmark import pgbench, save_run
from support.tools import hotlock, table

STEADY = [10000, 10090, 9920, 10040, 9960, 10010]
ABORTED = "pgbench: error: Run was aborted; the above results are incomplete.\n"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gate(*arguments, threshold=5, **options):
    done = hotlock("diff", *arguments, "--fail-if", threshold, status=None, **options)
    assert (done.returncode == 1) == ("cannot judge" in done.stderr
                                      or "nothing to compare" in done.stderr), done.stderr
    return done.returncode


def gate_of(old, new, **options):
    return gate("-", input="".join(f"{name} tps = {tps}\n" for name, runs in
                                   (("old", old), ("new", new)) for tps in runs), **options)


def scaled(factor, count=6):
    return [round(factor * tps) + 1 for tps in STEADY[:count]]


def variant(name, seconds=10, count=4, **options):
    for run, tps in enumerate(STEADY[:count]):
        save_run(f"{name}/r{run}", seconds + run / 100, pgbench(tps), **options)
    return name


def rows_of(*arguments):
    return {row["event"]: row for row in table("diff", *arguments)}


@pytest.mark.parametrize("old, new, status", [
    (STEADY, scaled(1), 0),
    (STEADY, scaled(0.97), 0),
    (STEADY, scaled(1.3), 0),
    (STEADY, scaled(0.8), 3),
    (STEADY, scaled(0.8, 5) + [4000], 3),
    (STEADY, scaled(0.8, 3) + [10], 3),
    (STEADY, scaled(0.8, 2) + [4000], 1),
    (STEADY, scaled(1, 5) + [3000], 1),
    (STEADY[:5] + [3000], scaled(0.8), 1),
    (STEADY[:5] + [3000], scaled(1), 0),
    ([10000, 11000], [8000, 8800], 1),
    ([10000], [1000], 1),
    (STEADY, [10000], 1),
    (STEADY, scaled(1, 4) + ["FAILED"], 1),
    (STEADY, [], 1),
])
def test_the_gate_passes_only_what_it_has_compared(old, new, status):
    assert gate_of(old, new) == status


def test_a_worse_run_never_clears_a_variant():
    dice = random.Random(1)
    failed = 0
    for _ in range(40):
        count = dice.randint(2, 6)
        old, new = ([round(mean * dice.gauss(1, 0.01)) for _ in range(count)]
                    for mean in (10000, dice.uniform(8000, 9800)))
        if gate_of(old, new, threshold=2) == 3:
            failed += 1
            new[dice.randrange(count)] *= dice.uniform(0.2, 1)
            assert gate_of(old, [round(tps) for tps in new], threshold=2) != 0, (old, new)
    assert failed > 20


def test_one_costly_run_does_not_clear_a_function():
    def runs(name, locks):
        Path(name).mkdir()
        for run, lock in enumerate(locks):
            Path(name, f"{run}.folded").write_text(f"main;lock {lock}\nmain;rest {10**7 + run}\n")
        return name

    old = runs("old", [10000, 10050, 9950])
    assert gate(old, runs("new", [13000, 13050, 12950]), "--per", "share") == 3
    assert gate(old, runs("worse", [13000, 13050, 30000]), "--per", "share") == 1


def test_shares_clear_nothing_unless_they_are_asked_for():
    for run in range(4):
        save_run(f"a/r{run}", 10 + run / 100)
        save_run(f"b/r{run}", 10 + run / 100, busy=2)
    assert gate("a", "b") == 1
    assert gate("a", "b", "--per", "second") == 3
    assert gate("a", "b", "--per", "share") == 0


def test_a_variant_that_crashes_at_one_point():
    hotlock("sweep", "--no-record", "-r", 3, "-L", "c", "1,8", "-n", "a", "-n", "b",
            '[ {variant}{c} != b8 ] && echo "tps = 1000"', status=1)
    assert gate("sweep") == 1
    assert gate("sweep", "--at", "c=1") == 0


@pytest.mark.parametrize("output", ["", "Segmentation fault\n", pgbench(20000) + ABORTED])
@pytest.mark.parametrize("has_profile", [False, True])
def test_a_run_that_did_not_finish_is_left_out_and_named(output, has_profile):
    assert gate(variant("a"), variant("b")) == 0
    save_run("b/r9", 3, output, busy=5)
    if not has_profile:
        os.remove("b/r9.data")
    done = hotlock("diff", "a", "b")
    assert "b: 4 runs" in done.stdout and "per transaction" in done.stdout
    assert "b/r9" in done.stderr and "left out" in done.stderr
    assert gate("a", "b") == 1


def test_notes_are_no_lost_run():
    Path(variant("b"), "NOTES").write_text("Built without assertions.\n")
    assert gate(variant("a"), "b") == 0


def test_sweep_runs_without_a_result_are_named():
    hotlock("sweep", "--no-record", "-r", 3, "-n", "a", "-n", "b", "echo tps = 1000")
    Path("sweep/b/run-02.txt").write_text("")
    done = hotlock("diff", "sweep", "--fail-if", 5, status=1)
    assert "run-02.txt: its output has no result" in done.stderr
    assert "5 finished, 1 failed" in done.stdout


def test_aborted_runs_in_a_log_or_a_pack():
    Path("a.log").write_text("".join(map(pgbench, STEADY)))
    Path("b.log").write_text(pgbench(100) + pgbench(15000) + ABORTED + pgbench(300))
    assert [row["value"] for row in table("diff", "a.log", "b.log")] == ["200"]
    hotlock("pack", save_run("c", 10, pgbench(15000) + ABORTED), "-o", "packed.hotlock")
    assert "did not finish" in hotlock("report", "packed.hotlock").stdout
    assert "aborted" in hotlock("diff", "a.log", "packed.hotlock", status=1).stderr


def test_a_log_with_two_workloads_has_two_cases():
    for name, factor in ("a", 1), ("b", 2):
        Path(name).write_text("".join(f"query mode: {mode}\n" + pgbench(factor * tps)
                                      for mode, tps in (("simple", 10), ("prepared", 30))))
    assert [(row["case"], row["base"], row["value"]) for row in table("diff", "a", "b")] == [
        ("simple", "10", "20"), ("prepared", "30", "60")]


@pytest.mark.parametrize("copy", [
    lambda: hotlock("pack", "a/r.data", "-o", "a/r.data.hotlock"),
    lambda: hotlock("pack", "a/r.data", "-o", "a/for-the-list.hotlock"),
    lambda: hotlock("report", "a/r.data", "--format", "folded", "-o", "a/r.data.folded"),
    lambda: os.symlink("r.data", "a/latest.data"),
    lambda: shutil.copy("a/r.data", "a/backup.data"),
    lambda: shutil.copy("a/r.txt", "a/console.log"),
])
def test_a_run_counts_once(copy):
    save_run("a/r", 10, pgbench(8000.123456))
    copy()
    text = hotlock("diff", "a", variant("b")).stdout
    assert "a (baseline): 1 run," in text and "per transaction" in text


def test_a_pack_finds_the_output_of_its_recording():
    hotlock("pack", save_run("a/r", 10, pgbench(8000)), "-o", "a/r.data.hotlock")
    os.remove("a/r.data")
    assert "a (baseline): 1 run," in hotlock("diff", "a", variant("b")).stdout


@pytest.mark.parametrize("seconds, unit", [(5, "%"), (8.2, "%"), (9.5, "ns/txn"),
                                           (11, "ns/txn"), (20, "%")])
def test_the_length_of_a_recording_is_no_change(seconds, unit):
    rows = rows_of(variant("a"), variant("b", seconds))
    assert {row["verdict"] for row in rows.values()} == {"unresolved"}
    assert rows["cpu-clock"]["unit"] == unit
    assert unit != "%" or "but its benchmark ran for 10.0 s" in hotlock("diff", "a", "b").stderr
    assert unit != "%" or gate("a", "b") == 1


def test_a_count_is_inferred_only_on_request_and_for_a_part():
    part = rows_of(variant("a"), variant("b", 5), "--per", "txn")["cpu-clock"]
    assert float(part["value"]) == pytest.approx(10**9 / 10000, rel=0.01)
    assert "inferred" in hotlock("diff", "a", "b", "--per", "txn").stderr
    hotlock("diff", "a", variant("c", 20), "--per", "txn", status=1)


def test_counters_of_another_time_are_not_per_transaction():
    for name, seconds in ("a", 10), ("b", 5):
        Path(name).write_text(pgbench(1000)
                              + f" {seconds}000 faults\n {seconds}.0 seconds time elapsed\n")
    assert [rows_of("a", "b")["faults"][column] for column in ("change", "unit")] == [
        "0", "events/s"]


def test_a_window_has_no_throughput_unless_it_is_the_benchmarks():
    path = save_run("r", 10, pgbench(1234))
    assert "1,234 tps" in hotlock("report", path).stdout
    assert "tps" not in hotlock("report", path, "--time", "10%,60%").stdout
    hotlock("pack", path, "--time", "10%,60%", "-o", "r.hotlock")
    assert "tps" not in hotlock("report", "r.hotlock").stdout, "although r.txt is beside it"
    assert "tps" not in rows_of(variant("a"), variant("b"), "--time", "10%,60%")
    longer = save_run("long", 20, pgbench(1234))
    assert "not of the time recorded" in hotlock("report", longer).stdout
    assert rows_of(longer, longer, "--time", "50%,100%")["cpu-clock"]["unit"] == "ns/txn"


def test_runs_that_are_added_up_have_no_count():
    paths = [save_run(name, 10, pgbench(1234)) for name in ("one", "two")]
    hotlock("pack", *paths, "-o", "one.hotlock")
    assert "tps" not in hotlock("report", *paths).stdout + hotlock("report", "one.hotlock").stdout
    assert rows_of("one.hotlock", "two.data")["cpu-clock"]["change"] == "0"


@pytest.mark.parametrize("old, new, names", [
    ("perf.data.old", "perf.data", ["perf.data.old", "perf.data"]),
    ("run.data.before", "run.data.after", ["run.data.before", "run.data.after"]),
    ("old.data", "new.data", ["old", "new"]),
])
def test_a_variant_is_not_named_after_another_file(old, new, names):
    for name in old, new:
        save_run("made", 1).rename(name)
    summary = json.loads(hotlock("diff", old, new, "--format", "json").stdout)["summary"]
    assert [line.split(":")[0].removesuffix(" (baseline)") for line in summary[:2]] == names


MAIL = """\
Without it:
Overhead  Command  Shared Object  Symbol
  30.00%  db       db             [.] lock
  20.00%  db       db             [.] scan

With it:
Overhead  Command  Shared Object  Symbol
  25.00%  db       db             [.] scan
   3.00%  db       db             [.] lock
"""


def test_the_two_tables_of_a_mail():
    Path("mail").write_text(MAIL)
    for rows in table("diff", "mail"), table("diff", "-", input=MAIL):
        assert [(row["symbol"], row["variant"], row["base"], row["value"]) for row in rows] == [
            ("lock", "With it", "30", "3"), ("scan", "With it", "20", "25")]
    Path("mail").write_text("old tps = 10\nnew tps = 12\n\n" + MAIL)
    assert "also has 2 profiles" in hotlock("diff", "mail").stderr
    assert table("diff", "mail", "--by", "symbol")[0]["symbol"] == "lock"


def test_a_thread_has_a_case_for_each_section():
    def section(title, factor):
        return f"== {title} ==\n\n" + "".join(
            f"{name}{clients} tps = {factor * clients * gain}.5 (including connections "
            "establishing)\n" for clients in (4, 32) for name, gain in (("m", 10), ("p", 11)))

    first = section("Two sockets", 1) + "\nThe same on the other machine.\n\n" + section("Eight", 9)
    quoted = "".join(f"> {line}\n" for line in first.splitlines())
    thread = (f"From: a@example.org\nSubject: results\n\nHello,\n\n{first}\nThanks,\nA\n\n"
              f"From: b@example.org\nSubject: Re: results\n\n{quoted}\nHere I see\n"
              "tps = 77.5 (including connections establishing)\n")
    rows = table("diff", "-", input=thread)
    assert [(row["case"], row["clients"], row["base"], row["runs"], row["peak"])
            for row in rows] == [
        ("Two sockets", "4", "40.5", "1", "352.5"), ("Two sockets", "32", "320.5", "1", "352.5"),
        ("Eight", "4", "360.5", "1", "3168.5"), ("Eight", "32", "2880.5", "1", "3168.5")]
    assert f":{thread.count(chr(10))}: this result" in hotlock("diff", "-", input=thread).stderr
