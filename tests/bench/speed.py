#!/usr/bin/python3
"""Time hotlock on each job, in turn with what it is set against and with a plain read."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from speed_inputs import GROWTH, TOOLS, Inputs, record_clang, record_large_dwarf  # noqa: E402
from support.tools import need  # noqa: E402

HOT = "hash_search_with_hash_value"
REPORT, FLAT = f"{TOOLS}/hotlock-report", "--by image,symbol --limit 0"
PERF_FLAT = "--stdio --no-inline --no-children -g none -s dso,sym"


@dataclass
class Cost:
    seconds: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.seconds:.{2 if self.seconds < 10 else 0}f} s, {self.peak_mib:.0f} MiB"


@dataclass
class Job:
    files: list[Path]
    ours: str
    other: str = ""
    other_name: str = "perf"
    is_slow: bool = False  # the other is then run only once


def measure(command: str) -> Cost:
    """Wall time, and the peak memory of the largest process."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        subprocess.run([need("time"), "-f", "%M", "-o", peak.name, "sh", "-c", command], check=True,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return Cost(time.perf_counter() - start, int(peak.read()) / 1024)


def in_turn(commands: dict[str, str], rounds: int, once: str = "") -> dict[str, Cost]:
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for turn in range(rounds):
        for name, command in commands.items():
            if turn == 0 or name != once:
                costs[name].append(measure(command))
    return {name: Cost(median(cost.seconds for cost in taken), max(cost.peak_mib for cost in taken))
            for name, taken in costs.items()}


def report(path: Path, arguments: str = "") -> Job:
    return Job([path], f"{REPORT} {path} {arguments}", f"perf report -i {path} {PERF_FLAT}")


def callers(path: Path) -> Job:
    return Job([path], f"{REPORT} {path} --callers", f"perf report -i {path} --stdio --no-inline",
               is_slow=True)


def annotate(path: Path) -> Job:
    return Job([path], f"{TOOLS}/hotlock-annotate -i {path} {HOT}",
               f"perf annotate -i {path} --stdio -s {HOT}")


def lines(path: Path) -> Job:
    return Job([path], f"{REPORT} {path} --by line --limit 0",
               f"perf report -i {path} --stdio -s srcline", is_slow=True)


def pipe(path: Path) -> Job:
    return Job([path], f"cat {path} | {REPORT} - {FLAT}",
               f"cat {path} | perf report -i - {PERF_FLAT}")


def diff(before: list[Path], after: list[Path]) -> Job:
    return Job(before + after, f"{TOOLS}/hotlock-diff {before[0].parent} {after[0].parent}",
               f"perf diff {before[0]} {after[0]}", "perf, one pair")


def overview_alone(path: Path) -> Job:
    return Job(sorted(path.iterdir()) if path.is_dir() else [path], f"{REPORT} {path}")


def write_pack(path: Path) -> Job:
    return Job([path], f"{TOOLS}/hotlock-pack {path} -o {path.with_suffix('.hotlock')}")


def read_pack(pack: Path, recording: Path) -> Job:
    return Job([pack], f"{REPORT} {pack} {FLAT}", f"{REPORT} {recording} {FLAT}", "the recording")


def growth(small: Path, large: Path, arguments: str = "") -> Job:
    return Job(overview_alone(small).files, f"{REPORT} {small} {arguments}",
               f"{REPORT} {large} {arguments}", "ten times as much")


def grown(inputs: Inputs, what: str) -> Job:
    return growth(inputs.grown(what, 5000), inputs.grown(what, 50000))


def jobs(inputs: Inputs) -> dict[str, Callable[[], Job]]:
    big = partial(inputs.by_perf, "big")
    return {
        "Table": lambda: report(big(), FLAT),
        "Table, zstd": lambda: report(inputs.by_perf("zstd"), FLAT),
        "Table, from a pipe": lambda: pipe(inputs.pipe()),
        "Overview": lambda: report(big()),
        "Annotate": lambda: annotate(big()),
        "Callers": lambda: callers(big()),
        "Callers, unwound with DWARF": lambda: callers(inputs.by_perf("dwarf")),
        "Source lines": lambda: lines(inputs.lines()),
        "Diff, 12 runs against 12": lambda: diff(inputs.runs("a"), inputs.runs("b")),
        "Overview, sleeps and registers": lambda: report(inputs.by_perf("sleeps")),
        "Overview, a minute of hotlock-record": lambda: report(inputs.by_hotlock(60)),
        "Overview, clang++": lambda: report(inputs.get("clang", record_clang)),
        "Overview, 380 MB of DWARF": lambda: report(inputs.get("large-dwarf", record_large_dwarf)),
        "Overview, 5 million waits": lambda: overview_alone(inputs.directory()),
        "Packing 20 million samples": lambda: write_pack(inputs.wide()),
        "Table, from that pack": lambda: read_pack(inputs.wide_pack(), inputs.wide()),
        "Table, 2 s of samples": lambda: growth(inputs.by_perf("tenth"), big(), FLAT),
        "Overview, 6 s of hotlock-record":
            lambda: growth(inputs.by_hotlock(6), inputs.by_hotlock(60)),
    } | {f"Overview, 5,000 {what}": partial(grown, inputs, what) for what in GROWTH}


def run_job(name: str, job: Job, rounds: int) -> None:
    commands = {"ours": job.ours, "read": f"cat {' '.join(map(str, job.files))}"}
    measure(commands["read"])  # into the page cache
    costs = in_turn(commands | ({"other": job.other} if job.other else {}), rounds,
                    once="other" if job.is_slow else "")
    ours, other = costs["ours"], costs.get("other")
    beside = f"{job.other_name} | {other} | {other.seconds / ours.seconds:.1f}" if other else "| |"
    print(f"| {name} | {ours} | {beside} | {costs['read'].seconds:.3f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the inputs are kept (about 6 GB)")
    parser.add_argument("--rounds", type=int, default=5, help="report the median of this many")
    parser.add_argument("--only", default="", help="a part of a job's name")
    options = parser.parse_args()
    with Inputs(options.folder.resolve()) as inputs:
        chosen = {name: make() for name, make in jobs(inputs).items() if options.only in name}
    print("| Job | hotlock | Set against | That takes | Ratio | Plain read |\n" + "|---" * 6 + "|")
    for name, job in chosen.items():
        run_job(name, job, options.rounds)


if __name__ == "__main__":
    main()
