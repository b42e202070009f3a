#!/usr/bin/env python3
"""Score the causes that are given for the loops of causes.cc, whose names say the right one."""

import argparse
import re
import tempfile
from pathlib import Path

from blame import Row, annotate, output

SOURCE = Path(__file__).with_name("causes.cc")
RIGHT = {"spread": "spread", "shared": "shared", "compact": "compact", "stream": "sequential"}


def hottest_loads(compiler: str, seconds: float, frequency: int) -> dict[str, Row]:
    names = re.findall(r"^LOOP\((\w+)\)", SOURCE.read_text(), re.M)
    with tempfile.TemporaryDirectory() as folder:
        binary, data = Path(folder, "causes"), Path(folder, "perf.data")
        output(compiler, "-O2", "-g", "-gdwarf-4", "-pthread", SOURCE, "-o", binary)
        output("perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", frequency, "-d",
               "--user-regs", "-o", data, binary, seconds)
        loads = [row for row in annotate(data) if row["kind"] == "load" and row["blamed"]]
    hottest = {row["symbol"]: row for row in sorted(loads, key=lambda row: float(row["blamed"]))}
    return {name: hottest[name] for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="g++")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each loop")
    parser.add_argument("--frequency", type=int, default=5000)
    options = parser.parse_args()
    loads = hottest_loads(options.compiler, options.seconds, options.frequency)
    for name, row in loads.items():
        print(f"{name:27}{row['cause'] or '-':11}{row['confidence']:5}{row['evidence']}")
    known = {name: row["cause"] for name, row in loads.items() if row["cause"]}
    right = sum(cause == RIGHT[name.split("_")[0]] for name, cause in known.items())
    print(f"{right} right, {len(known) - right} wrong, {len(loads) - len(known)} unknown")
    tosses = [row["confidence"] for name, row in loads.items() if name.endswith("_toss")]
    print(f"{tosses.count('low')} of {len(tosses)} loads after a misprediction are doubted")


if __name__ == "__main__":
    main()
