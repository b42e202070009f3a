"""What annotate tells people of a function's stalls."""

import re

import pytest

from support.binaries import BIAS, addresses, build, recording_of
from support.oracle import instructions
from support.perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Event, Recording
from support.tools import PROGRAMS, compile_program, corpus, hotlock, table


def build_fields(folder, *flags):
    return build(folder / "fields", "-shared", "-fPIC", "-nostdlib", *flags,
                 source=PROGRAMS / "fields.c")


@pytest.fixture(scope="module", name="binary")
def fields_binary(tmp_path_factory):
    return build_fields(tmp_path_factory.mktemp("explain"))


def rows_of(binary, function):
    data = recording_of(binary, [addresses(binary)[function]]).save(binary.parent / "start.data")
    return table("annotate", "-i", data, function)


def after(rows, matches):
    """Where a timer's sample falls when the last instruction that matches is slow."""
    return int(rows[max(i for i, row in enumerate(rows) if matches(row)) + 1]["address"], 16)


def explain(binary, function, matches, *options):
    data = recording_of(binary, [after(rows_of(binary, function), matches)] * 10)
    path = data.save(binary.parent / "stall.data")
    return hotlock("annotate", "-i", path, function, *options).stdout


def has_field(name):
    return lambda row: row["field"] == name


def test_chain_of_loads(binary):
    text = explain(binary, "look_up", has_field("node.value"))
    assert re.search(r"100\.00% +load +node\.value at", text)
    assert re.search(r"line +fields\.c:\d+ +return bucket->value;", text)
    assert re.search(r"via +table->directory\[\].*->value\n", text)
    assert "doubt" not in text and not re.search("miss|contention", text)


def test_chain_through_a_spill(binary):
    assert "node->next -> slot->value" in explain(binary, "spilled", has_field("node.value"))


def test_chain_of_a_list(binary):
    assert "node->next (and round again)" in explain(binary, "walk", has_field("node.next"))


def test_chain_without_debug_information(tmp_path):
    text = explain(build_fields(tmp_path, "-g0"), "chase", lambda row: row["kind"] == "load")
    chain = " ".join(text[text.index(" via "):].split("\n\n")[0].split())
    assert re.findall(r"movq (\w+)\(", chain) == ["0x10", "8", "0x10"]


def test_doubt_has_its_reason(binary):
    text = explain(binary, "inlined", has_field("Desc.state"))
    assert re.search(r"load\? +Desc\.state", text)
    assert re.search(r"doubt +it is the first load", text)
    assert re.search(r"read_atomic, inlined at fields\.c:\d+", text)


def test_lines_are_charged_by_blame(binary):
    text = explain(binary, "look_up", lambda row: "(%rax, %rdx, 8)" in row["instruction"])
    assert re.search(r"^100\.00% +0\.00% +fields\.c:\d+ +struct node \*bucket = ", text, re.M)
    assert re.search(r"^ +0\.00% +100\.00% +fields\.c:\d+ +return bucket->value", text, re.M)


def test_callers(binary):
    stall = BIAS + after(rows_of(binary, "look_up"), has_field("table.directory"))
    recording = Recording([Event(fields=USUAL | CALLCHAIN)])
    recording.load(binary, BIAS)
    for caller, count in ("chase", 3), ("nested", 1):
        chain = CONTEXT_USER, stall, BIAS + addresses(binary)[caller] + 4
        recording.sample(stall, count, chain=chain)
    text = hotlock("annotate", "-i", recording.save(binary.parent / "callers.data")).stdout
    assert re.search(r"from +chase 75%, nested 25%\n", text)


def test_fits_a_mail(binary):
    text = explain(binary, "look_up", has_field("node.value"), "--width", 72)
    assert text.isascii() and max(map(len, text.splitlines())) <= 72
    assert re.search(r"movq 0x10\(%rax\), %rax +node\.value\n", text)


def test_published_listing():
    text = hotlock("annotate", "-i", corpus("pgsql-hackers/opannotate-hash-search.txt")).stdout
    stalls = re.findall(r"% +load\?? .* at (\w+)$", text, re.M)
    assert stalls[:4] == ["70b586", "70b5ab", "70b546", "70b566"]


def test_the_callers_of_a_stall_whose_samples_fall_in_its_callee(tmp_path):
    """At a callee's entry, a chain of frame pointers starts with the caller's caller."""
    (tmp_path / "p.c").write_text("""
        #define PLAIN __attribute__((noipa)) int
        PLAIN method(void) { return 1; }
        PLAIN dispatch(int (**table)(void)) { return table[1]() + 1; }
        PLAIN one(void *table) { return dispatch(table) + 1; }
        PLAIN two(void *table) { return dispatch(table) + 2; }
        int main(void) { return one(0) + two(0); }""")
    program = compile_program(tmp_path / "p", tmp_path / "p.c", "-fno-omit-frame-pointer")
    code = instructions(program)
    recording = Recording([Event(fields=USUAL | CALLCHAIN)])
    recording.load(program)
    recording.sample(code["dispatch"][1][0])
    entry = code["method"][0][0]
    for caller, count in (("one", 30), ("two", 10)):
        call = next(n for n, (_, text) in enumerate(code[caller]) if text.startswith("call"))
        recording.sample(entry, count, chain=[CONTEXT_USER, entry, code[caller][call + 1][0],
                                              code["main"][3][0]])
    text = hotlock("annotate", "-i", recording.save(tmp_path / "data"), "dispatch").stdout
    assert re.search(r"from +one 75%, two 25%\n", text)


def test_a_stall_in_a_library_header_leads_with_the_programs_line(tmp_path):
    source = tmp_path / "mine.cc"
    source.write_text('#include <atomic>\nextern "C" long count(std::atomic<long> *hits)\n{\n'
                      "    return 3 * hits->fetch_add(2);\n}\n")
    binary = build(tmp_path / "mine", "-shared", "-fPIC", "-nostdlib", source=source,
                   compiler="g++")
    text = explain(binary, "count", lambda row: row["kind"] == "atomic")
    assert re.search(r"line +mine\.cc:4 +return 3 \* hits", text)
    assert re.search(r"in +\S*fetch_add,\s+at atomic_base\.h:\d+", text)
    assert re.search(r"atomic +mine\.cc:4", hotlock("report", tmp_path / "stall.data").stdout)
