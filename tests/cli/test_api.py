"""One profile, asked many questions through hotlock.h, against the commands, which ask one."""

import random

import pytest

from support import perfdata as p
from support.binaries import addresses, build
from support.oracle import instructions
from support.perfdata import Event, Recording
from support.stacks import Calls, after
from support.tools import BUILD, corpus, hotlock, parse_tsv, run, table, total

QUESTIONS = [
    "format=text", "format=json", "format=html", "format=folded", "by=symbol", "by=line",
    "by=line raw", "by=lock", "by=lock,caller format=json", "by=reason", "by=cacheline",
    "by=cacheline line-size=128", "by=stall", "by=field", "by=tid,symbol", "by=cpu", "by=level",
    "by=caller inline", "by=stack", "by=comm verbose", "by=image,symbol verbose", "view=callers",
    "view=callees inline", "view=annotate", "view=annotate function=leaf format=tsv",
    "view=annotate function=nowhere", "comm=nobody by=symbol", "symbol=nothing", "event=unheard",
    "caller=right by=image",
]


def ask(path, opening, *questions):
    words = [word for options in (opening, *questions) for word in ("--", *options.split())]
    return run(BUILD / "tests" / "unit" / "ask", path, *words[1:]).stdout.split("\f\n")[:-1]


@pytest.fixture
def known(calls, tmp_path):
    recording = Calls(calls)
    recording.below("left", 30, time=2 * 10**9)
    recording.below("right", 10, time=4 * 10**9, cpu=1)
    recording.mmap("/nowhere/libgone.so", 0x7000_0000, 4096)
    recording.at(0x7000_0010, [], 5, time=4 * 10**9)
    return recording.save(tmp_path / "perf.data")


@pytest.mark.parametrize("name", [None, "perf/callgraph-fp-3.8.data", "perf/mem-pebs-loads-a.data",
                                  "perf/ctx-switch-ns-4.14.data",
                                  "oprofile/kernels-annotate-asm-source.txt"])
def test_every_answer_is_that_of_a_fresh_profile(name, known):
    path = corpus(name) if name else known
    fresh = {question: ask(path, question, question)[0] for question in QUESTIONS}
    questions = random.Random(12).sample(2 * QUESTIONS, 2 * len(QUESTIONS))
    answers = ask(path, "keep-all", *questions)
    assert len(answers) == len(questions)
    for question, answer in zip(questions, answers):
        assert answer == fresh[question], question


def test_an_answer_is_the_commands(known):
    done = hotlock("report", known, "--by", "symbol,caller", "--format", "tsv")
    answer, = ask(known, "keep-all", "by=symbol,caller format=tsv")
    assert answer.startswith(done.stdout)
    assert total(parse_tsv(done.stdout), "caller")["middle"] == 40


def test_a_profile_opened_for_a_pack_answers_no_query(known):
    answer, = ask(known, "for-pack", "by=symbol")
    assert answer.startswith("refused: ") and "answers no query" in answer


def test_a_warning_belongs_to_one_answer(known):
    empty, named, plain = ask(known, "keep-all", "by=comm comm=nobody", "by=symbol format=tsv",
                              "by=comm format=tsv")
    assert "no samples pass" in empty and "libgone.so" in named
    assert "no samples pass" not in named and "warning" not in plain


def test_what_was_not_kept_is_refused(known):
    kept, dropped = ask(known, "by=symbol", "by=image", "by=tid")
    assert "calls" in kept and dropped.startswith("refused: ") and "opened without" in dropped


@pytest.mark.parametrize("option", ["time=0,3", "table=1", "kallsyms=/dev/null", "symfs=/",
                                    "vmlinux=/dev/null", "binary=/dev/null", "source-map=a=b"])
def test_another_way_to_read_is_refused(known, option):
    refused, later = ask(known, "keep-all", f"by=symbol {option}", "by=symbol jobs=3")
    assert refused.startswith("refused: ") and "--" + option.split("=")[0] in refused
    assert later == ask(known, "by=symbol", "by=symbol")[0]


def test_a_way_to_read_may_be_repeated_or_left_out(known):
    question = "by=symbol format=tsv"
    repeated, left_out, other = ask(known, "keep-all time=0,3", question + " time=0,3", question,
                                    question + " time=3,5")
    assert total(parse_tsv(repeated), "symbol") == {"leaf": 30}
    assert left_out == repeated and other.startswith("refused: ")


LATCH = """
int first, second, turns, *chosen;
__attribute__((noipa)) void doze(void) { turns++; }
__attribute__((noipa)) void pass_by(void)
{
    int *word = chosen;
    while (__atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE)) {
        doze();
        __asm__ volatile("nop; nop; nop");
    }
    turns = 0;
}
int main(void) { chosen = &first; pass_by(); chosen = &second; pass_by(); }
"""


@pytest.fixture
def latches(tmp_path):
    """Samples in a loop that only the catalogue can tell is a lock's, and that catalogue."""
    (tmp_path / "latch.c").write_text(LATCH)
    program = build(tmp_path / "latch", "-static", "-O1", source=tmp_path / "latch.c")
    code, symbols = instructions(program)["pass_by"], addresses(program)
    assert "(%rbx)" in next(text for _, text in code if "xchg" in text)
    recording = Recording([Event("cpu-clock", fields=p.USUAL | p.REGS_USER, registers=1 << 1)])
    recording.load(program)
    for word, count in ("first", 30), ("second", 10):
        recording.sample(after(code, "nop")[1] + 1, count, registers=[symbols[word]])
    (tmp_path / "mine").write_text("backoff doze\n")
    return recording.save(tmp_path / "perf.data"), tmp_path / "mine"


def test_a_catalogue_tells_the_reader_where_addresses_are(latches, tmp_path):
    path, catalogue = latches
    flags = "--by", "lock", "--lock-catalogue", catalogue
    assert not table("report", path, "--by", "lock")
    assert total(table("report", path, *flags), "lock") == {"first": 30, "second": 10}
    assert {row["lock"] for row in table("diff", path, path, *flags)} >= {"first", "second"}
    hotlock("pack", path, *flags[2:], "-o", tmp_path / "p.hotlock")
    assert table("report", tmp_path / "p.hotlock", *flags) == table("report", path, *flags)


def test_another_catalogue_is_refused_only_where_it_would_have_been_read_by(latches, tmp_path):
    path, catalogue = latches
    question = f"format=tsv lock-catalogue={catalogue}"
    locks, symbols = ask(path, "keep-all", question + " by=lock", question + " by=symbol")
    assert locks.startswith("refused: ") and "--lock-catalogue" in locks
    assert total(parse_tsv(symbols), "symbol") == {"pass_by": 40}
    hotlock("pack", path, "-o", tmp_path / "p.hotlock")
    assert ask(tmp_path / "p.hotlock", "keep-all", question + " by=lock")[0].startswith("event\t")
