#!/usr/bin/env python3
"""Score the holders against programs' own clocks, and the ceiling against measured saturation."""

import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("HOTLOCK_BUILD", HERE.parents[1] / "build"))
SHAPES = "guard transaction try nested readers condition shards tickets yielding".split()
RECORDERS = {
    "hotlock-record": [str(BUILD / "tools" / "hotlock-record"), "-q"],
    "perf": ("perf record -q -N -m 4096 -e cpu-clock/freq=2000/ -e context-switches/period=1/ "
             "--switch-events --call-graph dwarf,2048 -d --user-regs").split(),
}


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def rows_of(data: Path, name: str, *options: str) -> list[dict[str, Any]]:
    text = output(BUILD / "tools" / "hotlock-report", data, "--format", "json", *options)
    return next((each["rows"] for each in json.loads(text)["tables"] if each["name"] == name), [])


def agreement(data: Path, event: str, truth: dict[str, int], *filters: str) -> float:
    """One less the time that is missing or in excess, over the true total."""
    rows = rows_of(data, "report", "--event", event, "--by", "stack", *filters)
    wrong = sum(abs(sum(row["period"] for row in rows if name in (row["stack"] or "")) - time)
                for name, time in {**truth, "busy_outside": 0}.items())
    return float(1 - wrong / sum(truth.values()))


def score_shapes(folder: Path) -> None:
    binary, data = folder / "sections", folder / "sections.data"
    output("g++", "-O2", "-g", "-std=c++17", "-pthread", HERE / "sections.cc", "-o", binary)
    print(f"{'held, blocking':16}" + "".join(f"{name:>16}" for name in RECORDERS))
    for shape in SHAPES:
        print(f"{shape:16}", end="")
        # The program keeps no account of its outer lock.
        filters = ["--lock", "Store.mutex"] if shape == "nested" else []
        for recorder in RECORDERS.values():
            lines = [line.split() for line in
                     output(*recorder, "-o", data, "--", binary, shape).splitlines()]
            for column, event in enumerate(["held", "blocking"], 1):
                truth = {words[0]: int(words[column]) for words in lines}
                print(f"{agreement(data, event, truth, *filters):8.0%}", end="")
        print(flush=True)


def throughput(*command: object) -> float:
    return median(float(re.findall(r"tps = ([\d.]+)", output(*command))[0]) for _ in range(3))


def score_ceiling(folder: Path, name: str, *command: object) -> None:
    """The number of clients comes after `command`."""
    data = folder / "one.data"
    output(*RECORDERS["hotlock-record"], "-o", data, "--", *command, 1)
    predicted = min((row["tps"] for row in rows_of(data, "ceilings")), default=float("inf"))
    processors = os.cpu_count() or 1
    measured = max(throughput(*command, clients) for clients in (processors, 2 * processors))
    print(f"{name:24}{predicted:14,.0f}{measured:14,.0f}{predicted / measured - 1:+10.0%}",
          flush=True)


def score_ceilings(folder: Path) -> None:
    binary = folder / "serial"
    output("gcc", "-O2", "-g", "-pthread", HERE / "serial.c", "-o", binary)
    print(f"{'tps':24}{'predicted':>14}{'measured':>14}{'error':>10}")
    for lock in "mutex", "spin":
        for percent in 60, 70, 80, 90:
            score_ceiling(folder, f"{lock}, {percent}%", binary, lock, percent)
    score_ceiling(folder, "lockbench-partitions1",
                  BUILD / "samples" / "lockbench" / "lockbench-partitions1", "-T", 3, "-c")


def main() -> None:
    parts = {"shapes": score_shapes, "ceilings": score_ceilings}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        for name, score in parts.items():
            if only in (None, name):
                score(Path(folder))


if __name__ == "__main__":
    main()
