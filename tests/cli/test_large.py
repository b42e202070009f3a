"""Inputs so large that they are kept or read in another way, with answers known by construction."""

import random
import re
import shutil
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

from support import bulk
from support import perfdata as p
from support.large_dwarf import program_with_dwarf, recording_of
from support.oracle import instructions
from support.perfdata import Event, Recording
from support.simulated import Program
from support.tools import compile_program, hotlock, table, total

ROOM = 1 << 20  # for data addresses, and for counts with all their details


def test_a_hot_line_that_comes_after_the_room_is_used_up(tmp_path):
    dice, cold = random.Random(1), iter(range(bulk.DATA + 64, 1 << 32, 64))
    addresses = [next(cold) for _ in range(ROOM + 50000)]
    addresses += [bulk.DATA if dice.random() < 0.7 else next(cold) for _ in range(ROOM)]
    path = bulk.loads(tmp_path / "data", addresses)
    rows = table("report", path, "--by", "cacheline", "--limit", 1)
    assert int(rows[0]["samples"]) == addresses.count(bulk.DATA)


def test_a_pack_keeps_a_hot_lock_that_comes_after_a_million_others(tmp_path):
    words = [*range(bulk.DATA + 64, bulk.DATA + 64 * (ROOM + 50000), 64), *[bulk.DATA] * 500]
    path = bulk.many_locks(Program(tmp_path / "program", "contention.c"), tmp_path / "data", words)
    assert "the rarest were dropped" in hotlock("pack", path, "-o", tmp_path / "pack").stderr
    rows = table("report", tmp_path / "pack", "--by", "cacheline", "--limit", 1)
    assert rows[0]["samples"] == "500"


def test_a_pack_with_details_gives_the_tables_of_its_recording(tmp_path):
    path, pack = bulk.wide(tmp_path / "data", 1_200_000, places=50), tmp_path / "pack"
    hotlock("pack", path, "-o", pack)
    with sqlite3.connect(pack) as database:
        assert database.execute("SELECT detail_parts FROM origin").fetchone()[0] > 1
    for keys in ("image,stack", "tid", "time,cpu"):
        assert table("report", pack, "--by", keys) == table("report", path, "--by", keys)
    hotlock("pack", pack, "--time", "0.25s,0.5s", "-o", tmp_path / "part")
    assert total(table("report", tmp_path / "part", "--by", "image"), "image", "samples") == {
        "server": 250000}


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_directory_whose_threads_move_at_every_turn(tmp_path, jobs):
    """Each sleeps 90 µs at each turn but the last, after which it sleeps until the last has run."""
    rows = table("report", bulk.sleepers(tmp_path / "data", 64 * 2000), "--event", "wait", "--by",
                 "tid", "--jobs", jobs)
    assert {int(row["tid"]): int(row["period"]) for row in rows} == {
        101 + thread: 1999 * 90000 + (7 - thread // 8) * 11000 for thread in range(64)}


@pytest.mark.parametrize("seed", range(5))
def test_switches_in_any_order_give_the_same_waits(tmp_path, seed):
    """Gaps run from nanoseconds to minutes."""
    dice, expected = random.Random(seed), Counter()
    recording = Recording([Event(fields=p.USUAL | p.CALLCHAIN)])
    for tid in range(101, 106):
        time = 1
        for _ in range(200):
            cpu, asleep = dice.randrange(300), 1 << dice.randrange(37)
            recording.switch(True, tid=tid, cpu=cpu, time=time)
            recording.switch(False, tid=tid, cpu=dice.randrange(300), time=time + asleep)
            expected[str(tid), str(cpu)] += asleep
            time += asleep + (1 << dice.randrange(37))
    dice.shuffle(recording.records)
    rows = table("report", recording.save(tmp_path / "data"), "--event", "wait", "--by", "tid,cpu")
    assert {(row["tid"], row["cpu"]): int(row["period"]) for row in rows} == expected


@pytest.fixture(scope="module", params=["g++", "clang++"])
def large_dwarf(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dwarf")
    program = program_with_dwarf(folder, 17, request.param)
    return program, recording_of(program, folder / "data")


def test_fields_are_named_from_units_without_samples(large_dwarf):
    rows = table("report", large_dwarf[1], "--by", "symbol,field")
    assert {row["symbol"]: row["field"] for row in rows} == {
        "audit": "Account.balance", "enter": "Bank.lock"}


CUTS_SHORT = """
#include <dlfcn.h>
#include <unistd.h>
int dwarf_child(void *die, void *child) {
    int (*real)(void *, void *) = dlsym(RTLD_NEXT, "dwarf_child");
    return truncate("server", 4096) ?: real(die, child);
}
"""


def test_a_binary_that_is_cut_short_while_its_dwarf_is_mapped(large_dwarf, tmp_path):
    program = Path(shutil.copy(large_dwarf[0], tmp_path))
    (tmp_path / "cut.c").write_text(CUTS_SHORT)
    compile_program(tmp_path / "cut.so", "-shared", "-fPIC", "-D_GNU_SOURCE", tmp_path / "cut.c")
    done = hotlock("report", recording_of(program, tmp_path / "data"), "--by", "line,field",
                   status=1, cwd=tmp_path,
                   env={"LD_PRELOAD": "./cut.so", "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert "was overwritten while it was being read" in done.stderr


@pytest.mark.parametrize("seed", range(4))
def test_the_overviews_stalls_are_the_heaviest_of_all(tmp_path, seed):
    """It blames only some functions. Here the busiest spread their samples over many loads."""
    dice, source = random.Random(seed), tmp_path / "p.c"
    source.write_text("int main(void) {}\n" + "".join(
        f"void *f{n}(void **p) {{ return {'*(void **)' * dice.choice([1, 3, 40])}p; }}\n"
        for n in range(200)))
    program, recording = compile_program(tmp_path / "p", source, "-O1"), Recording()
    recording.load(program)
    for name, code in instructions(program).items():
        for (_, before), (address, _) in zip(code, code[1:]):
            if name[0] == "f" and before.startswith("mov"):
                recording.sample(address, 20, period=dice.randrange(10000 if code[9:] else 15000))
    path = recording.save(tmp_path / "data")
    shown = hotlock("report", path).stdout.split("Stalls")[1]
    heaviest = [row["stall"] for row in table("report", path, "--by", "stall", "--limit", 10)]
    assert re.findall(r"f\d+\+0x\w+", shown) == heaviest
