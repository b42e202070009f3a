"""The call trees that perf report prints of recordings whose stacks are made to order."""

import random
from collections import Counter

import pytest

from support.binaries import BIAS, addresses
from support.perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Event, Recording
from support.tools import PROGRAMS, compile_program, hotlock, need, parse_tsv, run

PATHS = ["leaf often main", "leaf seldom main", "leaf often seldom main", "leaf leaf often main",
         "often main", "often seldom main", "seldom main"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trees")
    return compile_program(folder / "callers", PROGRAMS / "text_callers.c", "-O0")


def perf_report(program, stacks, options):
    """What perf prints for a count of each stack, innermost function first."""
    recording, starts = Recording([Event(fields=USUAL | CALLCHAIN)]), addresses(program)
    recording.load(program, BIAS)
    for stack, count in stacks.items():
        chain = [BIAS + starts[name] + 8 for name in stack.split()]
        recording.sample(chain[0], count, chain=[CONTEXT_USER, *chain])
    data = recording.save(program.parent / "stacks.data")
    return run(need("perf"), "report", "-i", data, "--stdio", "-n", "--no-children",
               *options.split()).stdout


def callers(text):
    """The samples of each function and caller, and the messages."""
    done = hotlock("report", "-", "--by", "symbol,caller", "--format", "tsv", input=text)
    rows = parse_tsv(done.stdout)
    return {(row["symbol"], row["caller"]): int(row["samples"]) for row in rows}, done.stderr


def true_callers(stacks):
    sums = Counter()
    for stack, count in stacks.items():
        symbol, caller, *_ = *stack.split(), ""
        sums[symbol, caller] += count
    return sums


@pytest.mark.parametrize("options", [
    "-g graph,0,callee", "-g graph,0,caller", "-g fractal,0,callee", "-g flat,0,callee",
    "-g flat,0,caller", "-g folded,0,callee", "-g folded,0,caller", "-g graph,0,callee -s sym"])
@pytest.mark.parametrize("seed", range(4))
def test_trees_give_the_callers(program, options, seed):
    rng = random.Random(seed)
    stacks = Counter({path: rng.choice([1, 2, 30, 200]) for path in PATHS})
    for path in rng.sample(PATHS, 2 * seed):  # as where a frame pointer is missing
        stacks[" ".join(path.split()[:rng.choice([1, 3])])] += rng.choice([1, 30])
    assert callers(perf_report(program, stacks, options))[0] == true_callers(stacks)


def test_a_flat_chain_includes_those_that_start_with_it(program):
    stacks = {"leaf often main": 600, "seldom": 1, "seldom often": 2, "seldom often main": 4}
    text = perf_report(program, stacks, "-g flat,0,callee")
    assert callers(text) == (true_callers(stacks), "")
    folded = hotlock("report", "-", "--format", "folded", input=text).stdout
    assert {line.split(" ")[-1] for line in folded.splitlines()} == {"600", "1", "2", "4"}


@pytest.mark.parametrize("stacks, options, cause", [
    ({"leaf often main leaf": 2}, "-g graph,0,caller", "which way they run"),
    ({"leaf often main leaf": 2}, "-g folded,0,callee", "which way they run"),
    ({"leaf main": 30, "leaf often leaf main": 5, "leaf seldom": 9, "often": 99},
     "-g fractal,0,caller", "how much each path has"),
])
def test_recursion_that_hides_the_callers(program, stacks, options, cause):
    counts, messages = callers(perf_report(program, stacks, options))
    assert {caller for _, caller in counts} == {""}
    assert cause in messages


def test_a_tree_that_lost_its_row_does_not_make_the_others_fractal(program):
    stacks = {"leaf often": 300, "leaf seldom": 200, "often main": 40, "often seldom": 30,
              "seldom main": 20, "seldom often": 10}
    lines = perf_report(program, stacks, "-g graph,0,callee").splitlines(keepends=True)
    counts, messages = callers("".join(line for line in lines if "[.] seldom" not in line))
    assert {caller for _, caller in counts} == {""}
    assert "how much each path has" in messages


@pytest.mark.parametrize("remainder", ["[...]", "[...] (inlined)"])
def test_the_remainder_of_a_fractal_tree_is_no_caller(remainder):
    text = f"""\
# Overhead       Samples  Command  Shared Object  Symbol
    50.00%           100  callers  callers        [.] leaf
            |
            ---leaf
               |
               |--70.00%--often
                --30.00%--{remainder}

    50.00%           100  callers  callers        [.] main
"""
    assert callers(text)[0] == {("leaf", "often"): 70, ("leaf", ""): 30, ("main", ""): 100}
