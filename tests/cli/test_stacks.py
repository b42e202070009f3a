"""Stacks of every kind, and the trees made from them."""

import re

import pytest

from support import perfdata as p
from support.oracle import instructions, return_address
from support.perfdata import Event, Recording
from support.tools import PROGRAMS, compile_program, hotlock, record, run, table, total

KERNEL_IP = 0xffffffff81000100


def stacks(path, *arguments):
    return total(table("report", path, "--by", "stack", *arguments), "stack")


def share_ending(counts, ending):
    in_leaf = sum(count for stack, count in counts.items() if stack.endswith(";leaf"))
    return sum(count for stack, count in counts.items() if stack.endswith(ending)) / in_leaf


def test_the_caller_of_a_frameless_leaf_is_put_back(calls_recording):
    counts = stacks(calls_recording)
    left, right = (share_ending(counts, f"main;{side};middle;leaf") for side in ("left", "right"))
    assert left + right == 1 and left > right > 0


def test_caller_as_key_and_filter(calls_recording):
    counts = stacks(calls_recording, "--symbol", "leaf")
    callers = table("report", calls_recording, "--by", "caller", "--symbol", "leaf")
    assert total(callers, "caller") == {"middle": sum(counts.values())}
    from_left = sum(count for stack, count in counts.items() if ";left;" in stack)
    assert total(table("report", calls_recording, "--by", "symbol", "--caller", "left"),
                 "symbol")["leaf"] == from_left
    assert total(table("annotate", "-i", calls_recording, "leaf", "--caller", "left"),
                 "symbol") == {"leaf": from_left}


def test_inline_frames(calls_recording):
    counts = stacks(calls_recording, "--inline")
    assert max(counts, key=counts.get).endswith("left;middle;leaf;inlined_spin")


@pytest.mark.parametrize("mode, ending", [
    ("five", "main;" + "recurse;" * 6 + "right;middle;leaf"),
    ("signal", "handler;right;middle;leaf"),
])
def test_dwarf_unwinding(tmp_path, mode, ending):
    program = compile_program(tmp_path / "calls", PROGRAMS / "calls.c", "-fomit-frame-pointer")
    data = record(tmp_path / "data", program, mode,
                  options=("-F", 2000, "--call-graph", "dwarf,16384", "--user-callchains"))
    counts = stacks(data, "--symbol", "leaf")
    assert share_ending(counts, ending) > 0.95
    assert re.match("_start;.*;main;", max(counts, key=counts.get))


@pytest.mark.parametrize("kind", ["fp", "dwarf,512"])
def test_stacks_cut_short_are_reported(tmp_path, calls, kind):
    data = record(tmp_path / "data", calls, "deep",
                  options=("--call-graph", kind, "--user-callchains"))
    warning = hotlock("report", data, "--callers").stderr
    assert int(re.search(r"(\d+)% of the stacks are cut short; record with", warning)[1]) > 70


def test_broken_stacks_are_reported(tmp_path):
    program = compile_program(tmp_path / "calls", PROGRAMS / "calls.c", "-fomit-frame-pointer")
    data = record(tmp_path / "data", program, "five", options=("-g", "--user-callchains"))
    warning = hotlock("report", data, "--callers").stderr
    assert int(re.search(r"(\d+)% of the stacks are broken; .*-fno-omit", warning)[1]) > 70


def test_no_stacks_is_reported(tmp_path):
    recording = Recording()
    recording.sample(1)
    assert "has no stacks" in hotlock("report", recording.save(tmp_path / "d"), "--callers").stderr


def test_unwinding_aarch64(tmp_path):
    program = compile_program(tmp_path / "calls", PROGRAMS / "calls.c", "-fomit-frame-pointer",
                              compiler="aarch64-linux-gnu-gcc")
    code = instructions(program, "aarch64-linux-gnu-")
    frames = run("aarch64-linux-gnu-readelf", "-wF", program).stdout
    recording = Recording([Event(fields=p.USUAL | p.REGS_USER | p.STACK_USER, registers=7 << 30)],
                          features={"arch": "aarch64"})
    recording.load(program)
    stack = b""
    for function, caller in [("middle", "left"), ("left", "main")]:
        rules = frames.split(f"pc={code[function][0][0]:016x}")[1].split("\n\n")[0]
        size, below = map(int, re.search(r"sp\+(\d+) .*c-(\d+) *$", rules, re.M).groups())
        saved = recording.words([return_address(code, caller, function) | 0x2a << 56])  # signed
        stack += bytes(size - below) + saved + bytes(below - 8)
    pc = code["leaf"][1][0]
    recording.sample(pc, registers=[return_address(code, "middle", "leaf"), 0x7000, pc],
                     stack=stack)
    assert stacks(recording.save(tmp_path / "data")) == {"main;left;middle;leaf": 1}


def test_branch_records_as_a_call_stack(tmp_path, calls):
    code = instructions(calls)
    recording = Recording([Event("cycles", fields=p.USUAL | p.CALLCHAIN | p.BRANCH_STACK,
                                 branch_type=1 << 11 | 1)])
    recording.load(calls)
    path = [("middle", "leaf"), ("right", "middle"), ("main", "right")]
    branches = [(return_address(code, *call) - 5, code[call[1]][0][0]) for call in path]
    recording.sample(code["leaf"][1][0], 2, branches=branches)
    recording.sample(KERNEL_IP, misc=p.KERNEL, chain=[p.CONTEXT_KERNEL, KERNEL_IP],
                     branches=branches)
    assert stacks(recording.save(tmp_path / "data")) == {
        "main;right;middle;leaf": 2, "main;right;middle;leaf;[kernel.kallsyms]": 1}


def test_deferred_call_chains(tmp_path, calls):
    code = instructions(calls)
    recording = Recording([Event(fields=p.USUAL | p.CALLCHAIN, flags=1 << 38)])
    recording.load(calls)
    user = [code["middle"][3][0], return_address(code, "left", "middle"),
            return_address(code, "main", "left")]
    for cookie in (6, 7, 7):
        recording.sample(KERNEL_IP, misc=p.KERNEL,
                         chain=[p.CONTEXT_KERNEL, KERNEL_IP, p.CONTEXT_DEFERRED, cookie])
    recording.sample(user[0], chain=[p.CONTEXT_DEFERRED, 7])
    recording.add_timed(22, recording.words([7, len(user), *user]))
    recording.records.insert(-3, recording.records.pop())  # as from another CPU's buffer
    recording.add(68)
    recording.sample(KERNEL_IP, misc=p.KERNEL,
                     chain=[p.CONTEXT_KERNEL, KERNEL_IP, p.CONTEXT_DEFERRED, 8])
    assert stacks(recording.save(tmp_path / "data")) == {
        "main;left;middle;[kernel.kallsyms]": 2, "main;left;middle": 1, "[kernel.kallsyms]": 2}


@pytest.fixture
def folded(tmp_path):
    (tmp_path / "stacks").write_text(
        "main;a;a;a;b 40\nmain;a;c;a 20\nmain;b 30\nmain 10\n")
    return tmp_path / "stacks"


def tree(*arguments):
    return [(int(row["depth"]), row["symbol"], int(row["samples"]), int(row["self_samples"]))
            for row in table("report", *arguments)]


def test_callees_count_recursion_once(folded):
    assert tree(folded, "--callees") == [
        (0, "main", 100, 10), (1, "a", 60, 0), (2, "b", 40, 40), (2, "c", 20, 0), (3, "a", 20, 20),
        (1, "b", 30, 30)]
    assert tree(folded, "--callees", "--symbol", "a", "--depth", 1) == [
        (0, "a", 60, 20), (1, "b", 40, 40), (1, "c", 20, 0)]


def test_callers_count_recursion_once(folded):
    assert tree(folded, "--callers", "--limit", 2) == [
        (0, "b", 70, 70), (1, "a", 40, 40), (2, "main", 40, 40), (1, "main", 30, 30),
        (0, "a", 60, 20), (1, "main", 60, 20)]


def test_a_tree_for_people(folded):
    assert hotlock("report", folded, "--callers", "--limit", 1, "--width", 72).stdout.endswith(
        " total    self  symbol\n"
        "70.00%  70.00%  b\n"
        "40.00%  40.00%  | a\n"
        "40.00%  40.00%  | ` main\n"
        "30.00%  30.00%  ` main\n")


def test_children_count_recursion_once(folded):
    assert tree(folded, "--children") == [
        (0, "main", 100, 10), (0, "b", 70, 70), (0, "a", 60, 20), (0, "c", 20, 0)]
    assert tree(folded, "--children", "--symbol", "a") == [(0, "a", 60, 20)]
    assert len(tree(folded, "--children", "--percent-limit", 65)) == 2


def test_children_for_people(folded):
    assert hotlock("report", folded, "--children", "-n", "--limit", 2).stdout.endswith(
        "samples    total  samples    self  symbol\n"
        "    100  100.00%       10  10.00%  main\n"
        "     70   70.00%       70  70.00%  b\n"
        "2 more rows; --limit 0 shows all.\n")


@pytest.mark.parametrize("form, cell", [
    ("markdown", "60.00%"), ("html", "60.00%"), ("csv", ",60,"), ("json", '"children"')])
def test_children_in_every_format(folded, form, cell):
    assert cell in hotlock("report", folded, "--children", "--format", form).stdout


@pytest.mark.parametrize("mode", [[], ["five"]])
def test_children_agree_with_perf(tmp_path, mode):
    program = compile_program(tmp_path / "calls", PROGRAMS / "calls.c", "-O0")
    data = record(tmp_path / "data", program, *mode, options=("-F", 5000, "-g", "--all-user"))
    text = run("perf", "report", "-i", data, "--children", "--stdio", "-g", "none", "--sort",
               "dso,symbol").stdout
    perfs = {name: (float(children), float(own)) for children, own, name in
             re.findall(r"^ *([\d.]+)% +([\d.]+)% +calls +\[\.\] ([a-z]+)(?: |$)", text, re.M)}
    ours = {row["symbol"]: row for row in table("report", data, "--children", "--image", "calls")}
    assert {"main", "recurse" if mode else "left", "right", "middle", "leaf"} <= set(perfs)
    # Where the sampled function has no frame, only hotlock puts its caller back.
    margin = 100 - share_with_frame(data, program, "leaf")
    for name, (children, own) in perfs.items():
        assert float(ours[name]["self_percent"]) == pytest.approx(own, abs=0.011)
        assert float(ours[name]["percent"]) == pytest.approx(children, abs=0.011 + margin)


def share_with_frame(data, program, function):
    """The percentage of samples that fell between a function's prologue and its return."""
    code = instructions(program)[function]
    inside = {f"{function}+{address - code[0][0]:#x}" for address, _ in code[2:-1]}
    places = run("perf", "script", "-i", data, "-G", "-F", "ip,sym,symoff").stdout.splitlines()
    return 100 * sum(place.split()[-1] in inside for place in places) / len(places)


def test_an_image_chooses_rows_of_children_and_keeps_their_callees(tmp_path, calls):
    code = instructions(calls)
    recording = Recording([Event(fields=p.USUAL | p.CALLCHAIN)])
    recording.load(calls)
    recording.sample(KERNEL_IP, misc=p.KERNEL, chain=[
        p.CONTEXT_KERNEL, KERNEL_IP, p.CONTEXT_USER, return_address(code, "main", "left")])
    path = recording.save(tmp_path / "data")
    for image in "calls", calls:
        assert tree(path, "--children", "--image", image) == [(0, "main", 1, 0)]


@pytest.mark.parametrize("view", ["--callers", "--callees", "--children"])
@pytest.mark.parametrize("busy", [0, 1])
def test_trees_for_people_join_the_kinds_of_core(tmp_path, calls, view, busy):
    code = instructions(calls)
    names = "cpu_atom/cycles/", "cpu_core/cycles/"
    recording = Recording([Event(name, (0, pmu << 32)) for name, pmu in zip(names, (10, 4))],
                          pmus={10: "cpu_atom", 4: "cpu_core"})
    recording.load(calls)
    for function, event, count in ("leaf", busy, 6), ("leaf", 1 - busy, 1), ("main", 1 - busy, 3):
        for _ in range(count):
            recording.sample(code[function][0][0], event=event)
    path = recording.save(tmp_path / "data")

    def shares(*arguments):
        text = hotlock("report", path, view, *arguments).stdout
        return re.findall(r", by (.*)", text), re.findall(r"^ *([\d.]+)% .* (\w+)$", text, re.M)
    assert shares() == (["cycles"], [("70.00", "leaf"), ("30.00", "main")])
    assert shares("-e", names[busy]) == ([names[busy]], [("100.00", "leaf")])
    assert total(table("report", path, view), "event") == {names[busy]: 6, names[1 - busy]: 4}
