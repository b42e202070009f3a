"""hotlock-pack: the same tables without the binaries, for ever."""

import random
import re
import shutil
import sqlite3
import subprocess

import pytest

from support.binaries import instructions, recording_of
from support.tools import (PROGRAMS, ROOT, compile_program, corpus, hotlock, need, parse_tsv,
                           record, table, total)

STORED = ROOT / "tests/packs"
QUESTIONS = [
    ["report"],
    ["report", "--by", "comm,pid,tid,cpu,image,symbol"],
    ["report", "--by", "stall,line,field"],
    ["report", "--by", "line", "--raw"],
    ["report", "--by", "stack", "--inline"],
    ["report", "--by", "lock,caller"],
    ["report", "--by", "cacheline"],
    ["report", "--callers"],
    ["report", "--callees", "--caller", "main"],
    ["annotate"],
    ["annotate", "--syntax", "intel", "--comm", "lock*"],
]


def answers(path, questions, forms=("tsv", "text")):
    return [hotlock(tool, "-i", path, *rest, "--format", form).stdout.replace(str(path), "INPUT")
            for tool, *rest in questions for form in forms]


def pack(source, *options):
    hotlock("pack", source, "-o", source.with_suffix(".hotlock"), *options)
    return source.with_suffix(".hotlock")


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """A pack whose binary, source and recording are gone, and what the recording had answered."""
    folder = tmp_path_factory.mktemp("pack")
    source = shutil.copytree(ROOT / "samples/lockbench", folder / "gone")
    program = compile_program(source / "lockbench", *source.glob("*.c"), "-D_GNU_SOURCE",
                              "-fno-omit-frame-pointer", "-pthread")
    data = record(source / "run.data", "sh", "-c", f"{program} -c 2 -T 0.5 -s 1 >{source}/run.txt",
                  options=("-g", "--user-callchains", "-d", "--user-regs", "--sample-cpu",
                           "--switch-events"))
    field = next(row["field"] for row in table("report", data, "--by", "field")
                 if re.match(r"[A-Z]\w+\.", row["field"]))
    questions = [*QUESTIONS, ["annotate", "--type", field.split(".")[0]]]
    expected = answers(data, questions)
    hotlock("pack", data, "-o", folder / "run.hotlock")
    hotlock("pack", data, "-o", folder / "bare.hotlock", "--no-source")
    shutil.rmtree(source)
    return folder / "run.hotlock", questions, expected


def test_every_table_is_the_same(packed):
    path, questions, expected = packed
    assert "tps" in expected[1] and "Stalls" in expected[1]
    assert answers(path, questions) == expected


def test_a_pack_of_a_pack_and_packs_added_up(packed, tmp_path):
    path = packed[0]
    again = tmp_path / "again.hotlock"
    hotlock("pack", "-", "-o", again, input=path.read_bytes(), text=False)
    assert table("annotate", "-i", again) == table("annotate", "-i", path)
    once, twice = table("annotate", "-i", path), table("annotate", "-i", path, "-i", again)
    assert [(row["instruction"], row["line"], row["field"], 2 * int(row["samples"])) for row in once
            ] == [(row["instruction"], row["line"], row["field"], int(row["samples"]))
                  for row in twice]


def test_diff_uses_the_packed_throughput_and_code(packed):
    rows = table("diff", packed[0], packed[0].with_name("bare.hotlock"), "--per", "txn")
    assert {row["change"] for row in rows} == {"0"} and "same" in {row["code"] for row in rows}


def test_source_only_around_samples(tmp_path):
    program = compile_program(tmp_path / "p", PROGRAMS / "calls.c")
    data = recording_of(program, instructions(program, "leaf")).save(tmp_path / "p.data")
    contents = pack(data).read_bytes()
    assert b"sink += count;" in contents and b"signal(SIGUSR1" not in contents
    assert b"sink += count;" not in pack(data, "--no-source").read_bytes()


def test_no_stack_memory(tmp_path):
    (tmp_path / "p.c").write_text("""
        #include <stdio.h>
        int main(void)
        {
            char password[32];
            volatile long turns = fgets(password, sizeof password, stdin) ? 100000000 : 0;
            while (turns--)
                ;
        }""")
    data = record(tmp_path / "p.data", compile_program(tmp_path / "p", tmp_path / "p.c"),
                  options=("--call-graph", "dwarf,1024", "--user-callchains", "-F", 2000),
                  input="secret-words")
    assert data.read_bytes().count(b"secret-words") > 5
    assert b"secret-words" not in pack(data).read_bytes()


def test_text_inputs_pack_too(tmp_path):
    for name in ["pgsql-hackers/opannotate-hash-search.txt", "oprofile/xml-details.txt",
                 "pgsql-hackers/perf-annotate-searchcatcache.txt",
                 "oprofile/kernels-annotate-asm-source.txt"]:
        hotlock("pack", corpus(name), "-o", tmp_path / "text.hotlock")
        questions = [["report"], ["annotate"]]
        assert (answers(tmp_path / "text.hotlock", questions, ["tsv"])
                == answers(corpus(name), questions, ["tsv"])), name


def test_time_is_chosen_when_packing(calls_recording, tmp_path):
    hotlock("pack", calls_recording, "-o", tmp_path / "half", "--time", ",50%")
    assert table("report", tmp_path / "half") == table("report", calls_recording, "--time", ",50%")


def test_a_pack_of_every_version_still_opens(packed):
    """Each VERSION-*.tsv has some columns of what the recording itself gave.

    Version 3 is of the same recording as 2, and has details although it is small.
    """
    current = int.from_bytes(packed[0].read_bytes()[60:64], "big")
    for version in range(1, current + 1):
        path = STORED / f"{version}.hotlock"
        for name, (tool, *arguments) in {
            "stacks": ["report", "--by", "comm,tid,cpu,image,stack", "--inline"],
            "code": ["annotate", "find_row"],
            "lines": ["report", "--by", "cacheline"],
            **({"locks": ["report", "--by", "role,reason,lock,symbol"],
                "holders": ["report", "--by", "time,lock,holder,reason,symbol"]}
               if version > 1 else {}),
        }.items():
            expected = parse_tsv((STORED / f"{min(version, 2)}-{name}.tsv").read_text())
            rows = table(tool, "-i", path, *arguments, "--strict")
            assert [{column: row[column] for column in expected[0]} for row in rows] == expected
        assert "row->key != key" in hotlock("annotate", "-i", path, "find_row").stdout
        assert " tps" in hotlock("report", path).stdout


def test_it_is_plain_sqlite(packed):
    with sqlite3.connect(f"file:{packed[0]}?immutable=1", uri=True) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        samples = dict(database.execute("SELECT event, sum(samples) FROM functions GROUP BY 1"))
    assert samples == total(table("report", packed[0]), "event")


def altered(source, tmp_path, script):
    path = shutil.copy(source, tmp_path / "altered.hotlock")
    database = sqlite3.connect(path)
    database.executescript(script)
    database.close()
    return path


@pytest.mark.parametrize("script, message", [
    ("PRAGMA user_version = 99", "format version 99"),
    ("PRAGMA application_id = 1", "not a perf.data file"),
    ("DELETE FROM modules WHERE id > 0", "out of range"),
    ("DELETE FROM origin; DROP TABLE checksum", "no origin"),
    ("UPDATE origin SET host = 'other'", "drop its table 'checksum'"),
    ("UPDATE events SET kind = 77", "out of range"),
    ("UPDATE bulk SET row_count = 1 << 40", "the limit"),
    ("UPDATE bulk SET data = substr(data, 1, length(data) - 1)", "checksum"),
    ("DROP TABLE strings; CREATE VIEW strings AS WITH RECURSIVE r(rowid, text) AS "
     "(SELECT 1, '' UNION ALL SELECT rowid + 1, '' FROM r) SELECT * FROM r", "damaged"),
])
def test_other_databases_are_refused(packed, tmp_path, script, message):
    assert message in hotlock("report", altered(packed[0], tmp_path, script), status=1).stderr


def test_wrong_numbers_behind_a_right_checksum(packed, tmp_path):
    """Compression hides these from a fuzzer of the file's bytes."""
    with sqlite3.connect(f"file:{packed[0]}?immutable=1", uri=True) as database:
        columns = database.execute("SELECT rowid, data FROM bulk WHERE row_count > 1").fetchall()
    dice = random.Random(4)
    for rowid, data in dice.sample(columns, 25):
        column = bytearray(subprocess.check_output([need("zstd"), "-dc"], input=data))
        for at in dice.choices(range(len(column)), k=1 + len(column) // 50):
            column[at] = column[at] & 0x80 | dice.randrange(0x80)
        data = subprocess.check_output(["zstd", "-c", f"--stream-size={len(column)}"], input=column)
        path = altered(packed[0], tmp_path,
                       f"UPDATE bulk SET data = x'{data.hex()}' WHERE rowid = {rowid}")
        done = hotlock(dice.choice(["report", "annotate"]), "-i", path, status=None)
        assert done.returncode in (0, 1) and "Sanitizer" not in done.stderr, rowid


def test_the_output_is_whole_and_never_an_input(packed, tmp_path):
    assert "is an input" in hotlock("pack", packed[0], "-o", packed[0], status=1).stderr
    hotlock("pack", packed[0], status=2)
    hotlock("pack", tmp_path / "nothing", "-o", tmp_path / "out", status=1)
    assert "No space" in hotlock("pack", packed[0], "-o", "/dev/full", status=1).stderr
    assert list(tmp_path.iterdir()) == []
