"""perf annotate as people copy it: from the browser, from --stdio2, and as several excerpts."""

import random
import re

import pytest

from support.tools import hotlock, table, total
from test_text_layouts import DAMAGE, refusal

EVENT = "Samples: 2K of event 'cycles', 4000 Hz, Event count (approx.): 900000\n"
TITLE = "add_one  /srv/server [Percent: local period]\n"
X86 = """\
Percent│      push   %rbx
       │    while (!try_add(counter))
       │    else
  0.50 │ 8:┌─→mov    (%rdi),%rax
  9.50 │   │  lea    0x1(%rax),%rdx
       │   │return compare_and_swap(counter, old, old + 1);
       │   │  lock   cmpxchg %rdx,(%rdi)
 80.00 │   │↓ je     40
       │   │  pause
 10.00 │   └──jmp    8
       │20: → callq  wake_all
       │    ← retq
"""
AARCH64 = """\
       │      prfm   pstl1strm, [x0]
       │14:   ldr    x1, [x0]
 30.00 │      add    x2, x1, #0x1
       │      casal  x1, x2, [x0]
 70.00 │      cmp    x1, x3
       │    ↑ b.ne   14
       │28: ← ret
"""


def annotate(text, *options):
    return table("annotate", "-i", "-", "--strict", *options, input=text)


def blamed(rows):
    return {row["instruction"].split()[0]: round(float(row["blamed_percent"]), 2)
            for row in rows if row["kind"] in ("load", "atomic", "pause")
            and float(row["blamed_percent"]) > 1}


def without_bar(text):
    return re.sub("[│┌└─]|(?<=─)→", " ", text)


FORMS = {
    "browser": lambda text: text,
    "scroll bar": lambda text: "".join(f"{line:90}▒\n" for line in text.splitlines()),
    "wrapped scroll bar": lambda text: text.replace("\n", "\n   ▒\n"),
    "plain bar": lambda text: text.replace("│", "|"),
    "counts of jumps": lambda text: re.sub(r"│( ?\w+:)", r"│1 \1", text),
    "respaced": lambda text: re.sub(r"(?m)^ | (?= )(?!.*\[Percent)", "", text),
    "stdio2": without_bar,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("heading", ["", "add_one:\n\n", TITLE, EVENT + TITLE])
def test_browser(form, heading):
    rows = annotate(FORMS[form](heading + X86))
    assert [row["instruction"].split()[0] for row in rows] == [
        "push", "mov", "lea", "lock", "je", "pause", "jmp", "callq", "retq"]
    assert blamed(rows) == {"mov": 9.5, "lock": 80, "pause": 10}
    assert (rows[1]["address"], rows[7]["address"]) == ("8", "20")
    assert (rows[0]["symbol"] == "add_one") == bool(heading)
    assert rows[0]["event"] == ("cycles" if EVENT in heading else "")


@pytest.mark.parametrize("form", ["browser", "stdio2"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_changes_nothing(form, kind):
    text = FORMS[form](EVENT + TITLE + X86)
    assert annotate(DAMAGE[kind](text, random.Random(1))) == annotate(text)


def test_estimated_addresses_are_said_to_be():
    assert "estimates" in hotlock("annotate", "-i", "-", input=X86).stderr


@pytest.mark.parametrize("form", FORMS)
def test_aarch64_offsets_are_the_true_ones(form):
    rows = annotate(FORMS[form](AARCH64))
    assert [int(row["address"], 16) for row in rows] == list(range(0x10, 0x2c, 4))
    assert blamed(rows) == {"ldr": 30, "casal": 70}


def test_browser_with_addresses_and_counts():
    text = ("Samples│401000:   mov (%rdi),%rax\n     30│401003:   test %rax,%rax\n"
            "      2│401006: ↑ jne 401000 <walk>\n")
    assert total(annotate(text), "address", "blamed") == {"401000": 30, "401003": 2}


def test_a_jump_out_of_view_leads_to_nothing_in_view():
    text = ("       │      mov (%rdi),%rax\n 50.00 │      add %rax,%rbx\n"
            " 50.00 │      add %rbx,%rcx\n       │    ↑ jne 2\n")
    assert [float(row["blamed_percent"]) for row in annotate(text)] == [50, 50, 0, 0]


def test_nothing_is_blamed_across_a_gap():
    text = "       │      lock incl (%rdi)\n...\n 90.00 │      add %rax,%rbx\n"
    assert [float(row["blamed_percent"]) for row in annotate(text)] == [0, 90]


def excerpt(address, percent=80):
    return (f"    0.00 :   {address:x}:   mov (%rdi),%rax\n"
            f"{percent:8.2f} :   {address + 3:x}:   add %rax,%rbx\n")


def shares(text, *options):
    return total(annotate(text, *options), "symbol", "blamed_percent")


@pytest.mark.parametrize("title", ["{}:\n", "\n{}()\n\n", "\n{}  /srv/server\n"])
def test_excerpts_under_their_names(title):
    for first, second in ((excerpt(0x401000), excerpt(0x401100)), (X86, X86)):
        rows = annotate(title.format("get_ref") + first + title.format("PutRef") + second)
        hottest = {row["symbol"] for row in rows if float(row["percent"]) == 80}
        assert hottest == {"get_ref", "PutRef"}


def test_excerpts_far_apart_are_two_functions():
    text = excerpt(0x401000, 30) + "\nand in another one:\n" + excerpt(0x501000, 20)
    assert shares(text) == {"0x401000": 30, "0x501000": 20}


def test_excerpts_of_one_function_stay_together():
    text = "get_ref:\n" + excerpt(0x401100, 30) + "\nEarlier:\n" + excerpt(0x401000, 20)
    assert shares(text) == {"get_ref": 50}


@pytest.mark.parametrize("before, after", [
    (excerpt(0x401000, 30), excerpt(0x401000, 20)), (excerpt(0x401000), excerpt(0x401040)),
    (X86, X86), (TITLE + X86, TITLE + X86), (EVENT + TITLE + X86, EVENT + TITLE + X86)])
def test_before_and_after_are_two_tables(before, after):
    text = f"Before:\n{before}\nAfter:\n{after}"
    assert "has 2 tables" in refusal(text)
    assert annotate(text, "--table", 2) == annotate(after)


def listing(event, code=("mov (%rdi),%rax", "mov (%rsi),%rbx")):
    return (f" Percent | Source code & Disassembly of server for {event} (10 samples)\n"
            f"    0.00 :   401000:   {code[0]}\n  100.00 :   401004:   {code[1]}\n")


@pytest.mark.parametrize("text, culprit", [
    (listing("cycles:pp"), "401004"), (listing("cpu_core/cycles/uppp"), "401004"),
    (listing("cycles"), "401000"), (listing("cycles:p"), "401000"), (listing("cycles:P"), "401000"),
    (listing("cpu-clock:ppp"), "401000"),
    (listing("cycles:ppp", ("ldr x0, [x1]", "ldr x2, [x3]")), "401000")])
def test_precise_events_stay(text, culprit):
    assert total(annotate(text), "address", "blamed_percent") == {culprit: 100}


@pytest.mark.parametrize("text", [listing("cycles:P"), X86])
def test_unknown_precision_is_said_to_be(text):
    assert "raw samples" in hotlock("annotate", "-i", "-", input=text).stderr
