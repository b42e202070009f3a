"""The command `hotlock`, and what people who know perf will type."""

import re
import shutil

import pytest

from support.tools import BUILD, hotlock, need, parse_tsv, run

FRONT = BUILD / "tools" / "hotlock"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A current directory with a perf.data."""
    (tmp_path / "perf.data").write_text("main;a;a;b 40\nmain;a;c;a 20\nmain;b 39\nmain;d 1\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def report(words, **options):
    return hotlock("report", *words.split(), **options)


def test_hotlock_lists_commands_and_runs_them(here):
    listing = run(FRONT).stdout
    assert re.findall(r"^  (\w+) ", listing, re.M) == [
        "record", "report", "browse", "top", "annotate", "diff", "sweep", "pack"]
    assert run(FRONT, "help").stdout == run(FRONT, "--help").stdout == listing
    assert run(FRONT, "help", "diff").stdout == hotlock("diff", "--help").stdout
    assert run(FRONT, "--version").stdout.split()[1] == report("--version").stdout.split()[1]
    assert run(FRONT, "report", "--callees").stdout == report("--callees").stdout
    assert "nothing: No such file" in run(FRONT, "report", "nothing", status=1).stderr


def test_hotlock_runs_only_the_commands_beside_it(tmp_path):
    (tmp_path / "link").symlink_to(FRONT)
    assert run(tmp_path / "link", "report", "--version").stdout.startswith("hotlock-report ")
    done = run(shutil.copy(FRONT, tmp_path), "report", env={"PATH": str(FRONT.parent)}, status=1)
    assert f"cannot run {tmp_path}/hotlock-report" in done.stderr


@pytest.mark.parametrize("words, advice", [
    ("reprot", "did you mean report?"), ("re", "record or report?"), ("dif", "mean diff?"),
    ("help anotate", "mean annotate?"), ("frobnicate", "lists them"), ("../report", "no command"),
    ("perf.data", "is a file"), ("c2c", "--by cacheline"), ("trace", "use perf trace"),
])
def test_hotlock_answers_other_words(here, words, advice):
    done = run(FRONT, *words.split(), status=2)
    assert advice in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


@pytest.mark.parametrize("word", ["script", "lock", "c2c", "mem", "sched", "timechart", "list"])
def test_the_advice_for_perfs_commands_can_be_followed(calls_recording, word):
    advice = re.search(r"hotlock report((?: --[a-z]+(?: (?!shows)\w+)?)+)",
                       run(FRONT, word, status=2).stderr)[1]
    assert hotlock("report", calls_recording, *advice.split(), status=None).returncode in (0, 1)


@pytest.mark.parametrize("perfs, ours", [
    ("-g", "--callers"),
    ("-gcallee", "--callers"),
    ("-g perf.data", "--callers"),
    ("--no-children -g graph --stdio", "--callers"),
    ("--children --call-graph=callee", "--callers"),
    ("-G", "--callees"),
    ("-g --children", "--callees"),
    ("-g graph,2,caller --sort dso,sym", "--callees --percent-limit 2"),
    ("--call-graph 2,callee,function,count", "--callers --percent-limit 2 -n"),
    ("-g --callees", "--callees"),
    ("-g folded", "--by stack"),
    ("-g none", "--by image,symbol"),
    ("--children --no-children", "--by image,symbol"),
    ("--no-children -ssym -n", "--by symbol"),
    ("--children -g none --sort symbol", "--children"),
    ("-s symbol -s caller", "--by symbol,caller"),
    ("-fiperf.data --header --stdio2 --percentage absolute -M intel", ""),
    ("--callers b", "--callers --symbol b"),
    ("--callees=c perf.data", "--callees --symbol c"),
    ("perf.data --callees a,c", "--callees --symbol a,c"),
    ("--callers -- perf.data", "--callers"),
])
def test_perfs_flags_mean_ours(here, perfs, ours):
    done = report(perfs)
    expected = re.sub(r"Showing only .*\n", "", report(ours).stdout)
    assert done.stdout == expected and "%" in expected and not done.stderr


@pytest.mark.parametrize("words, advice", [
    ("report --tui", "hotlock-browse"),
    ("report -F+period", "--by"),
    ("report -t ,", "--format csv"),
    ("report --percentage relative", "of the whole"),
    ("report -g fractal", "use graph"),
    ("report -g graph,sideways", "'sideways'"),
    ("report -g graph,200", "not a percentage"),
    ("report -g caller --callers", "means --callees"),
    ("report --children --sort comm,sym", "--comm"),
    ("report --children --callers", "does not go with"),
    ("report --children --format folded", "whole stacks"),
    ("report --callers a --symbol b", "once"),
    ("report --raw=no", "takes no argument"),
    ("report --limit", "Missing argument"),
    ("report -é", "Unknown option -é"),
    ("annotate --percent-type global-period", "--by stall"),
    ("diff --compute ratio", "--per"),
    ("diff", "no perf.data.old"),
    ("record -ga true", "-a is perf's; name the processes with -p"),
    ("record --event=cycles true", "perf itself"),
    ("record --call-graph lbr true", "perf itself"),
    ("record --quiet -Z true", "Unknown option -Z"),
])
def test_the_rest_get_one_line_of_advice(here, words, advice):
    done = hotlock(*words.split(), status=2)
    assert advice in done.stderr and done.stderr.count("\n") == 1


def roots(done):
    return [row["symbol"] for row in parse_tsv(done.stdout) if row["depth"] == "0"]


def test_a_file_after_callers_is_still_read(here):
    for name in "b", "b.txt":
        (here / name).write_text("other 1\nother;x 1\n")
    done = report("--callers b.txt --format tsv")
    assert roots(done) == ["other", "x"] and not done.stderr
    assert roots(report("--format tsv --callers -", input="x;y 1\nx;y 2\n")) == ["y", "x"]
    done = report("--callers b --format tsv")
    assert roots(done) == ["other", "x"] and "use --callers=b" in done.stderr
    assert roots(report("--callers=b --format tsv")) == ["b"]


def test_a_program_or_a_folder_does_not_hide_a_function(here, calls):
    shutil.copy(calls, here / "main")
    (here / "a").mkdir()
    for name in "main", "a":
        done = report(f"--callers {name} --format tsv")
        assert roots(done) == [name] and not done.stderr


def test_a_word_that_is_neither_fails(here):
    assert "near matches: main" in report("--callers mian", status=1).stderr
    assert "no such file" in report("--callers typo.data", status=1).stderr


def test_annotate_takes_files_beside_functions(here, calls_recording):
    shutil.copy(calls_recording, "run.data")
    expected = hotlock("annotate", "-i", "run.data", "leaf", "--syntax", "intel").stdout
    assert hotlock("annotate", "leaf", "run.data", "-lMintel").stdout == expected
    shutil.copy(calls_recording, "perf.data")
    assert hotlock("annotate", "perf.data").stdout == hotlock("annotate").stdout
    assert "no such file" in hotlock("annotate", "typo.data", status=1).stderr
    (here / "leaf").write_text("main;other 1\n")
    done = hotlock("annotate", "leaf")
    assert "leaf at" in done.stdout and "use -i leaf" in done.stderr
    assert "use -i" not in hotlock("annotate", "-i", "perf.data", "leaf").stderr


def test_diff_compares_the_last_two_recordings(here):
    (here / "perf.data.old").write_text("main;a 90\nmain;b 10\n")
    text = hotlock("diff").stdout
    assert text == hotlock("diff", "perf.data.old", "perf.data").stdout
    assert "perf.data.old (baseline)" in text


@pytest.mark.parametrize("flags, copied", [
    ("-g", 16384), ("--call-graph fp", 16384), ("--call-graph dwarf", 16384),
    ("--call-graph=dwarf,4096", 4096)])
def test_record_takes_perfs_flags_for_stacks(here, calls, calls_recording, flags, copied):
    hotlock("record", *flags.split(), calls)
    assert "middle" in report("--callers leaf").stdout
    events = run(need("perf"), "evlist", "-v").stdout
    assert re.search(rf"^cpu-clock.*sample_stack_user: {copied}\b", events, re.M)
