"""hotlock-diff on text: statistics, units, names, throughput tables and sweeps."""

import json
import random

import pytest

from support.tools import corpus, hotlock, parse_tsv, table

COSTS = {"lock": 2000, "scan": 3000, "parse": 1000, "commit": 500}


def pgbench(transactions, clients=8):
    return (f"number of clients: {clients}\nduration: 10 s\n"
            f"number of transactions actually processed: {transactions}\n"
            f"tps = {transactions / 10} (without initial connection time)\n")


def folded(path, costs):
    path.write_text("".join(f"main;{name} {count}\n" for name, count in costs.items()))
    return path


def runs(directory, costs=COSTS, transactions=None, count=4, output=""):
    """Runs that differ from the given figures by about one per cent."""
    dice = random.Random(directory.name)
    directory.mkdir(parents=True)
    for run in range(count):
        folded(directory / f"run{run}.folded",
               {name: round(cost * dice.gauss(1, 0.01)) for name, cost in costs.items()})
        if transactions:
            text = pgbench(round(transactions * dice.gauss(1, 0.01))) + output
            (directory / f"run{run}.txt").write_text(text)
    return directory


def by_name(*arguments, **options):
    return {row["symbol"] or row["event"]: row for row in table("diff", *arguments, **options)}


def near(cell, wanted, tolerance):
    return float(cell) == pytest.approx(wanted, abs=tolerance)


def test_cost_per_transaction_is_the_default_and_shares_mislead(tmp_path):
    base = runs(tmp_path / "base", transactions=1000)
    # Twice the work in all but the lock, which costs a quarter as much each time.
    costs = {name: cost * 2 for name, cost in COSTS.items()} | {"lock": 1000}
    patch = runs(tmp_path / "patch", costs, transactions=2000)
    rows = by_name(base, patch)
    lock = rows["lock"]
    assert (lock["variant"], lock["unit"], lock["verdict"]) == ("patch", "samples/txn", "lower")
    assert near(lock["base"], 2, 0.05) and near(lock["change"], -75, 1)
    assert float(lock["low"]) < float(lock["change"]) < float(lock["high"]) < 0
    assert rows["scan"]["verdict"] == "unresolved"
    assert rows["tps"]["verdict"] == "higher" and near(rows["tps"]["change"], 100, 5)
    assert by_name(base, patch, "--per", "share")["scan"]["verdict"] == "higher"
    assert near(by_name(base, patch, "--per", "second")["scan"]["value"], 600, 10)


def test_a_single_pair_gets_no_verdict(tmp_path):
    pair = (folded(tmp_path / "a.folded", COSTS | {"old": 100}),
            folded(tmp_path / "b.folded", COSTS | {"lock": 2010, "young": 90}))
    rows = by_name(*pair)
    assert list(rows)[:2] == ["old", "young"]
    assert [rows[name]["presence"] for name in ("old", "young", "lock")] == ["vanished", "new", ""]
    assert (rows["old"]["change"], rows["young"]["change"]) == ("-100", "")
    assert (rows["old"]["verdict"], rows["lock"]["verdict"]) == ("unconfirmed", "unresolved")
    done = hotlock("diff", *pair, "--fail-if", "1", status=1)
    assert "For a verdict, repeat" in done.stdout and "cannot judge: b has 1 run" in done.stderr


def test_many_named_variants(tmp_path):
    paths = [runs(tmp_path / str(n), COSTS | {"lock": 2000 * n}) for n in (1, 2, 3, 4)]
    arguments = [f"v{path.name}={path}" for path in paths]
    rows = table("diff", *arguments, "--baseline", "v2", "--per", "share", "--symbol", "lock")
    assert [(row["variant"], row["verdict"]) for row in rows] == [
        ("v1", "lower"), ("v3", "higher"), ("v4", "higher")]
    text = hotlock("diff", *arguments, "--width", "72").stdout
    assert "* +" in text and "continued" in text
    assert max(map(len, text.splitlines())) <= 72


def test_suffixes_aliases_and_groups(tmp_path):
    pair = (folded(tmp_path / "a.folded", {"Acquire": 400, "f.isra.0": 300, "old": 300}),
            folded(tmp_path / "b.folded", {"Acquire": 100, "ArrayAcquire": 300, "young": 300,
                                           "f.part.1": 200, "f.cold": 100}))
    for pattern in ("*Acquire", "Acquire|ArrayAcquire", ".*Acquire", "Acquire$"):
        rows = by_name(*pair, "--alias", "old=young", "--group", f"locks={pattern}")
        assert {name: row["change"] for name, row in rows.items()} == {
            "locks": "0", "f": "0", "young": "0"}
    rows = by_name(*pair, "--alias", "old=young", "--symbol", "f,young")
    assert {name: row["change"] for name, row in rows.items()} == {"f": "0", "young": "0"}
    assert "--alias x=y matches no row" in hotlock("diff", *pair, "--alias", "x=y").stderr
    stacks = table("diff", *pair, "--by", "stack")
    assert [row["change"] for row in stacks if row["stack"] == "main;f"] == ["0"]


@pytest.mark.parametrize("lock, transactions, threshold, status", [
    (2600, 1000, "20%", 3), (2600, 1000, "40", 0), (1000, 1000, "0", 0), (2000, 1000, "0", 0),
    (2000, 500, "150", 0), (2000, 500, "30", 3)])
def test_fail_if(tmp_path, lock, transactions, threshold, status):
    hotlock("diff", runs(tmp_path / "base", transactions=1000),
            runs(tmp_path / "patch", COSTS | {"lock": lock}, transactions),
            "--fail-if", threshold, status=status)


def test_counters_and_own_pattern(tmp_path):
    def output(cycles, idle):
        return (f"served 500 pages\n Performance counter stats for 'x':\n {cycles:,} cycles\n"
                f" 10.0 seconds time elapsed\n r  b cs id\n 1 0 9 99\n 4 0 3000 {idle}\n")
    pair = (runs(tmp_path / "a", transactions=1000, output=output(8_000_000, 60)),
            runs(tmp_path / "b", transactions=1000, output=output(4_000_000, 20)))
    rows = by_name(*pair)
    assert near(rows["cycles"]["base"], 8000, 200) and rows["cycles"]["verdict"] == "lower"
    assert (rows["vmstat idle"]["base"], rows["vmstat idle"]["value"]) == ("60", "20")
    assert near(rows["vmstat context switches"]["base"], 30, 1)
    assert near(by_name(*pair, "--count-pattern", r"served (\d+)")["lock"]["base"], 4, 0.1)


def test_what_cannot_tell_runs_apart_gets_no_verdict(tmp_path):
    def output(migrations):
        return (f" Performance counter stats for 'x':\n {migrations} cpu-migrations\n"
                f" 10.0 seconds time elapsed\n r  b cs id\n 1 0 9 {99 - 50 * migrations}\n")
    rows = by_name(runs(tmp_path / "a", transactions=1000, output=output(0)),
                   runs(tmp_path / "b", transactions=1000, output=output(1)))
    assert rows["cpu-migrations"]["verdict"] == "unresolved"
    assert "vmstat idle" not in rows, "vmstat's only line is the average since boot"


def test_what_a_directory_holds(tmp_path):
    base, patch = (runs(tmp_path / name, transactions=1000, count=3) for name in "ab")
    (base / "run0.log").write_text("started\n")
    (base / ".hidden").write_text("main;lock 1\n")
    (base / "unrecorded.txt").write_text(pgbench(1000))
    (base / "NOTES").write_text("Nothing that can be read.\n")
    done = hotlock("diff", base, patch)
    assert "a (baseline): 4 runs" in done.stdout and "per transaction" in done.stdout
    assert len(done.stderr.splitlines()) == 1 and "NOTES" in done.stderr
    hotlock("diff", base, patch, "--strict", status=1)
    (patch / "run1.txt").unlink()
    assert "shares are compared, since" in hotlock("diff", base, patch).stderr
    assert "run1.folded has no transaction count" in hotlock(
        "diff", base, patch, "--per", "txn", status=1).stderr


def test_outputs_alone_are_split_by_clients(tmp_path):
    for name, factor in (("a", 1), ("b", 2)):
        (tmp_path / name).write_text("".join(pgbench(n * 100 * factor, n) for n in (16, 4)))
    rows = table("diff", tmp_path / "a", tmp_path / "b")
    assert [(row["clients"], row["base"], row["change"]) for row in rows] == [
        ("4", "40", "100"), ("16", "160", "100")]


def test_bad_input_and_usage(tmp_path):
    good = folded(tmp_path / "good.folded", COSTS)
    (tmp_path / "empty").touch()
    (tmp_path / "prose").write_text("Nothing that can be read.\n")
    (tmp_path / "hollow").mkdir()
    (tmp_path / "junk").mkdir()
    (tmp_path / "junk" / "prose").write_text("Nothing that can be read.\n")
    for name in ("absent", "empty", "prose", "hollow", "junk"):
        lines = hotlock("diff", good, tmp_path / name, status=1).stderr.splitlines()
        assert len(lines) == 1 and name in lines[0]
    for name in ("absent", "empty", "prose"):
        assert name in hotlock("diff", tmp_path / name, status=1).stderr
    hotlock("diff", good, status=2)
    for flag in ("--per=day", "--alias=x", "--group=x=(", "--fail-if=-1", "--baseline=z",
                 "--at=clients=8", "--count-pattern=x"):
        assert flag.split("=")[0] in hotlock("diff", good, good, flag, status=2).stderr


@pytest.fixture
def sweep(tmp_path):
    (tmp_path / "sweep.ini").write_text(
        "[sweep]\nversion=1\nvariants=old;new one;\nparameters=clients;mode;\nruns=4\n"
        "[parameters]\nclients=8;16;\nmode=a/b;\n")
    for variant in ("old", "new%20one"):
        for clients in (8, 16):
            gain = 2 if (variant, clients) == ("new%20one", 16) else 1
            point = tmp_path / variant / f"clients={clients},mode=a%2Fb"
            point.mkdir(parents=True)
            for run in range(3):
                costs = {name: cost + run for name, cost in COSTS.items()}
                folded(point / f"run-0{run}.data", costs)
                (point / f"run-0{run}.txt").write_text(pgbench(1000 * gain + run, clients))
    folded(point / "run-03.data", {"lock": 10**9})
    (point / "run-03.failed").touch()
    (tmp_path / ".partial").mkdir()
    return tmp_path


def test_sweep(sweep):
    done = hotlock("diff", sweep, "--format", "tsv")
    assert [(row["clients"], row["mode"], row["variant"], row["runs"], row["verdict"])
            for row in parse_tsv(done.stdout)] == [
        ("8", "a/b", "new one", "3", "unresolved"), ("16", "a/b", "new one", "3", "higher")]
    assert "run-03.failed: this run of the sweep failed" in done.stderr
    assert "12 finished, 1 failed and 3 are still to do" in hotlock("diff", sweep).stdout
    locks = [row for row in table("diff", sweep, "--by", "symbol") if row["symbol"] == "lock"]
    assert {row["clients"]: round(float(row["change"])) for row in locks} == {"8": 0, "16": -50}
    picked = table("diff", sweep, "--by", "symbol", "--at", "clients=16")
    assert {row["clients"] for row in picked} == {"16"}
    turned = table("diff", sweep / "new%20one", sweep / "old")
    assert [row["verdict"] for row in turned] == ["unresolved", "lower"]


def test_output_never_replaces_a_run(sweep):
    for path in (sweep / "sweep.ini", *sweep.glob("old/*8*/run-00.*")):
        before = path.read_text()
        assert hotlock("diff", sweep, "-o", path, status=None).returncode
        assert path.read_text() == before


@pytest.mark.parametrize("pattern",
                         ["new*/*/*", "old/*/*", "*/*/*.data", "old/*/*.data", "new*/*8*/*"])
def test_unfinished_sweep(sweep, pattern):
    for path in sweep.glob(pattern):
        path.unlink()
    assert "Transactions a second" in hotlock("diff", sweep).stdout
    assert "cannot judge" in hotlock("diff", sweep, "--fail-if", "90", status=1).stderr


def test_newer_sweep_is_refused(sweep):
    (sweep / "sweep.ini").write_text("[sweep]\nversion=2\n")
    assert "version 2" in hotlock("diff", sweep, status=1).stderr


def test_threads_change_nothing(sweep):
    outputs = {hotlock("diff", sweep, "--format", "json", "--jobs", jobs).stdout for jobs in (1, 5)}
    assert len(outputs) == 1 and json.loads(outputs.pop())


def test_tables_that_stop_short_give_bounds():
    pair = [corpus(f"pgsql-hackers/opreport-{name}.txt") for name in ("simple", "prepared")]
    rows = by_name(*pair)
    found, parser = rows["hash_search_with_hash_value"], rows["base_yyparse"]
    assert near(found["base"], 2.4537, 0.001) and near(found["value"], 3.6718, 0.001)
    assert (parser["value"], parser["change"], parser["presence"]) == ("", "", "below")
    assert near(parser["value_below"], 0.528, 0.001)
    assert {row["event"] for row in table("diff", *reversed(pair))} == {"CPU_CLK_UNHALTED"}
    line, = (line for line in hotlock("diff", *pair).stdout.splitlines() if "base_yyparse" in line)
    assert "4.51%" in line and "below 0.53%" in line


@pytest.mark.parametrize("name, clients, variant, change", [
    ("tps-amd-permanent.txt", "80", "p", 53.8),
    ("tps-buffer-partitions.tsv", "96", "patch+partitions128", 151.1)])
def test_pasted_throughput(name, clients, variant, change):
    path = corpus(f"pgsql-hackers/{name}")
    rows = {(row["clients"], row["variant"]): row for row in table("diff", path)}
    assert near(rows[clients, variant]["change"], change, 0.05)
    quoted = "".join(f"> {line}\r\n" for line in path.read_text().splitlines())
    assert f"+{change}%" in hotlock("diff", "-", input=quoted).stdout


def test_collapses_are_shown():
    text = hotlock("diff", corpus("pgsql-hackers/tps-repeats.txt")).stdout
    for group in ("m at clients=64: 1", "m at clients=96: 1", "f at clients=80: 3",
                  "f at clients=96: 1"):
        assert f"{group} of 5 runs collapsed" in text


def test_runs_of_one_build_do_not_differ():
    paths = sorted(corpus("runs").glob("*.folded"))
    dice = random.Random(2)
    alarms = 0
    for _ in range(10):
        dice.shuffle(paths)
        done = hotlock("diff", *(f"{'ab'[n // 6]}={path}" for n, path in enumerate(paths)),
                       "--format", "tsv")
        alarms += any(row["symbol"] and row["verdict"] != "unresolved"
                      for row in parse_tsv(done.stdout))
    assert alarms <= 1
