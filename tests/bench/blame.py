#!/usr/bin/env python3
"""Score blame on the loops of stalls.c, whose slow instructions are known, beside raw samples."""

import argparse
import csv
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

SOURCE = Path(__file__).with_name("stalls.c")
BUILD = Path(os.environ.get("HOTLOCK_BUILD", SOURCE.resolve().parents[2] / "build"))
CAN_BE_SLOW = re.compile(r"(?!lea|.*nop|.*\(%rsp\)).*(\(|div|pause)")

Row = dict[str, str]


@dataclass
class Score:
    """Shares of one loop's samples. A calm loop has no slow instruction."""

    name: str
    is_calm: bool
    raw: float  # that fell on the slow instruction
    blamed: float  # that were blamed on it
    sure: float  # that were blamed with confidence on anything costly
    sure_wrong: float  # and on the wrong thing


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def annotate(data: Path) -> list[Row]:
    table = output(BUILD / "tools" / "hotlock-annotate", "-i", data, "--format", "tsv")
    return list(csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def build(folder: Path, compiler: str) -> Path:
    output(compiler, "-O2", "-g", "-gdwarf-4", SOURCE, "-o", folder / "stalls")
    return folder / "stalls"


def slow_addresses(binary: Path) -> set[int]:
    """The costly instructions on the marked lines, according to objdump."""
    lines = enumerate(SOURCE.read_text().splitlines(), 1)
    marked = {f"{SOURCE.name}:{number}" for number, text in lines if "/* SLOW */" in text}
    addresses, is_marked = set(), False
    for text in output("objdump", "-dl", "--no-show-raw-insn", binary).splitlines():
        if place := re.match(r"/.*/(\S+:\d+)", text):
            is_marked = place[1] in marked
        elif (code := re.match(r" +(\w+):\t([^#<]*)", text)) and is_marked:
            if CAN_BE_SLOW.match(code[2]):
                addresses.add(int(code[1], 16))
    return addresses


def step_times(binary: Path, size: str) -> dict[str, float]:
    lines = output(binary, size, 0.1).splitlines()
    return {name: float(time) for name, time in map(str.split, lines)}


def score(name: str, rows: list[Row], slow: set[int]) -> Score:
    def share(column: str, chosen: list[Row]) -> float:
        whole = sum(float(row["samples"] or 0) for row in rows)
        return sum(float(row[column] or 0) for row in chosen) / whole

    right = [row for row in rows if int(row["address"], 16) in slow]
    sure = [row for row in rows if row["confidence"] == "high" and row["kind"] != "other"]
    return Score(name, name.startswith("calm_"), share("samples", right), share("blamed", right),
                 share("blamed", sure), share("blamed", [row for row in sure if row not in right]))


def measure(binary: Path, seconds: float, with_registers: bool) -> list[Score]:
    names = re.findall(r"^LOOP\((\w+)\)", SOURCE.read_text(), re.M)
    data = binary.with_suffix(".data")
    output("perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", 5000, "--call-graph",
           "dwarf,64" if with_registers else "fp", "-o", data, binary, "large", seconds)
    loops = defaultdict(list)
    for row in annotate(data):
        loops[row["symbol"].split("__")[0]].append(row)
    slow = slow_addresses(binary)
    return [score(name, loops[name], slow) for name in names]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="gcc")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each loop")
    parser.add_argument("--no-registers", action="store_true", help="so that no cause is known")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        binary = build(Path(folder), options.compiler)
        scores = measure(binary, options.seconds, not options.no_registers)
        large, small = step_times(binary, "large"), step_times(binary, "small")

    print(f"{'loop':18}{'time gone':>10}{'raw':>8}{'blamed':>8}{'sure':>8}{'wrongly':>8}")
    for one in scores:
        print(f"{one.name:18}{1 - small[one.name] / large[one.name]:10.0%}{one.raw:8.1%}"
              f"{one.blamed:8.1%}{one.sure:8.1%}{one.sure_wrong:8.1%}")
    slow = [one for one in scores if not one.is_calm]
    print(f"{'mean of the slow':28}" + "".join(
        f"{mean(getattr(one, column) for one in slow):8.1%}"
        for column in ("raw", "blamed", "sure", "sure_wrong")))
    wrong = sum(one.sure_wrong for one in scores) / sum(one.sure for one in scores)
    print(f"over all loops, high confidence is right for {1 - wrong:.1%} of its samples")


if __name__ == "__main__":
    main()
