#!/usr/bin/python3
"""Record PostgreSQL, then time hotlock, perf, samply and a plain read in turn on each job."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.perfdata import Recording  # noqa: E402
from support.postgres import Postgres  # noqa: E402
from support.tools import BUILD, need, record  # noqa: E402

HOT = "hash_search_with_hash_value"
WORKLOAD = "-S -M prepared -T"
FLAT = "--stdio --no-inline --no-children -g none -s dso,sym"
TOOLS = BUILD / "tools"


@dataclass
class Cost:
    seconds: float
    peak_mib: float


@dataclass
class Job:
    name: str
    ours: str
    perf: str
    files: list[Path]
    is_slow: bool = False  # perf is then run only once
    others: dict[str, str] = field(default_factory=dict)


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


def record_inputs(folder: Path) -> None:
    """Recordings that are already in the folder are kept."""
    fast = ("-g", "-F", "25000", "-m", "4096")
    wanted = {"big": (25, fast), "tenth": (2, fast), "zstd": (25, (*fast, "-z")),
              "dwarf": (7, ("--call-graph", "dwarf", "-F", "4000", "-m", "8192"))}
    wanted |= {f"{side}/run{n:02}": (4, ("-g", "-F", "10000")) for n in range(12) for side in "ab"}
    absent = {name: how for name, how in wanted.items() if not (folder / f"{name}.data").exists()}
    if absent:
        with Postgres() as server:
            for name, (seconds, options) in absent.items():
                print(f"recording {name}", file=sys.stderr)
                (folder / name).parent.mkdir(exist_ok=True)
                server.record(folder / f"{name}.data", f"{WORKLOAD} {seconds}", options)
    if not (folder / "pipe.data").exists():
        with open(folder / "pipe.data", "wb") as piped:
            subprocess.run(["perf", "inject", "-i", folder / "big.data", "-o", "-"], stdout=piped,
                           check=True)
    # hotlock is a large enough program with DWARF, where the system's PostgreSQL has none.
    if not (folder / "lines.data").exists():
        record(folder / "lines.data", "sh", "-c",
               f"for i in $(seq 50); do {TOOLS}/hotlock-report {folder}/big.data; done >/dev/null")


def jobs(folder: Path, samply: str | None) -> Iterator[Job]:
    big, dwarf, zstd, pipe, lines = (folder / f"{name}.data"
                                     for name in ("big", "dwarf", "zstd", "pipe", "lines"))
    report, flat = f"{TOOLS}/hotlock-report", "--by image,symbol --limit 0"

    def with_samply(path: Path) -> dict[str, str]:
        return {"samply": f"{samply} import -s -o {folder}/samply.json.gz {path}"} if samply else {}

    yield Job("--by image,symbol", f"{report} {big} {flat}", f"perf report -i {big} {FLAT}",
              [big], others=with_samply(big))
    yield Job("overview", f"{report} {big}", f"perf report -i {big} {FLAT}", [big])
    yield Job("annotate", f"{TOOLS}/hotlock-annotate -i {big} {HOT}",
              f"perf annotate -i {big} --stdio -s {HOT}", [big])
    yield Job("--callers", f"{report} {big} --callers",
              f"perf report -i {big} --stdio --no-inline", [big], is_slow=True)
    yield Job("--by line", f"{report} {lines} --by line --limit 0",
              f"perf report -i {lines} --stdio -s srcline", [lines], is_slow=True)
    yield Job("DWARF unwinding", f"{report} {dwarf} --callers",
              f"perf report -i {dwarf} --stdio --no-inline", [dwarf], True, with_samply(dwarf))
    yield Job("zstd", f"{report} {zstd} {flat}", f"perf report -i {zstd} {FLAT}", [zstd])
    yield Job("pipe", f"cat {pipe} | {report} - {flat}", f"cat {pipe} | perf report -i - {FLAT}",
              [pipe])
    yield Job("diff, 12 against 12", f"{TOOLS}/hotlock-diff {folder}/a {folder}/b",
              f"perf diff {folder}/a/run00.data {folder}/b/run00.data",
              sorted(folder.glob("[ab]/*.data")))


def run_job(job: Job, rounds: int) -> None:
    read = f"cat {' '.join(map(str, job.files))}"
    measure(read)  # into the page cache
    costs = in_turn({"ours": job.ours, "perf": job.perf, "read": read, **job.others}, rounds,
                    once="perf" if job.is_slow else "")
    ours, perf = costs["ours"], costs["perf"]
    ratio = perf.seconds / ours.seconds
    samply = f"{costs['samply'].seconds:.2f} s" if "samply" in costs else ""
    print(f"| {job.name} | {ours.seconds:.3f} s, {ours.peak_mib:.0f} MiB "
          f"| {perf.seconds:.2f} s, {perf.peak_mib:.0f} MiB | {ratio:.1f} "
          f"| {samply} | {costs['read'].seconds:.3f} s |", flush=True)


def many_processes(recording: Recording, count: int) -> None:
    for pid in range(101, 101 + count):
        recording.fork(pid - 1, pid)
        recording.comm(f"job{pid % 50}", pid, is_exec=pid % 2 == 0)
        for index in range(3):
            recording.mmap(f"/none/lib{index}.so", (pid + index) << 20, 4096, pid=pid)
        recording.sample(pid << 20, 4, pid=pid)


def many_mappings(recording: Recording, count: int) -> None:
    for index in range(count):
        recording.mmap(f"/none/lib{index}.so", (index + 1) << 12, 8192)
        recording.sample((index + 1) << 12, 4)


def made_to_order(fill: Callable[[Recording, int], None]) -> Callable[[Path, int], None]:
    def make(path: Path, count: int) -> None:
        recording = Recording()
        fill(recording, count)
        recording.save(path)
    return make


def assembled(piece: str, wrapper: str) -> Callable[[Path, int], None]:
    """A program of `count` pieces of eight bytes, with a sample after each one's load."""
    def make(path: Path, count: int) -> None:
        program = path.with_suffix(".elf")
        source = wrapper.format("".join(piece.format(n=n) for n in range(count)))
        subprocess.run(["gcc", "-x", "assembler", "-", "-nostdlib", "-no-pie", "-Wl,--build-id",
                        "-Wl,-Ttext=0x500000,-e,0x500000", "-o", program], input=source, text=True,
                       check=True)
        recording = Recording()
        recording.load(program)
        for index in range(count):
            recording.sample(0x500003 + 8 * index)
        recording.save(path)
    return make


GROWTH = {
    "processes": made_to_order(many_processes),
    "mappings": made_to_order(many_mappings),
    "symbols": assembled(
        ".type f{n},@function\nf{n}: mov (%rdi),%rdi\nnopl 1(%rax)\nret\n.size f{n},8\n", "{}"),
    "loads in one function": assembled(
        "1: mov (%rdi),%rdi\ntest %rdi,%rdi\njne 1b\n",
        ".type f,@function\nf: {}ret\n.size f,.-f\n"),
}


def print_growth(name: str, small: Path, large: Path, arguments: str, rounds: int) -> None:
    costs = in_turn({str(path): f"{TOOLS}/hotlock-report {path} {arguments}"
                     for path in (small, large)}, rounds)
    before, after = costs.values()
    print(f"| {name} | {before.seconds:.3f} s to {after.seconds:.3f} s "
          f"({after.seconds / before.seconds:.1f} times) | {before.peak_mib:.0f} MiB to "
          f"{after.peak_mib:.0f} MiB ({after.peak_mib / before.peak_mib:.1f} times) |", flush=True)


def run_growth(folder: Path, rounds: int) -> None:
    print("\n| Ten times the | Time | Peak memory |\n|---|---|---|")
    print_growth("samples", folder / "tenth.data", folder / "big.data", "--by image,symbol", rounds)
    for name, make in GROWTH.items():
        paths = [folder / f"growth-{count}.data" for count in (5000, 50000)]
        for path, count in zip(paths, (5000, 50000)):
            make(path, count)
        print_growth(f"{name}, to 50,000", paths[0], paths[1], "", rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings are kept (about 1.3 GB)")
    parser.add_argument("--rounds", type=int, default=5, help="report the median of this many")
    parser.add_argument("--only", default="", help="a part of a job's name, or 'growth'")
    parser.add_argument("--samply", default=shutil.which("samply"), help="where samply is")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    record_inputs(folder)
    print("| Job | hotlock | perf | Ratio | samply | Plain read |\n" + "|---" * 6 + "|")
    for job in jobs(folder, options.samply):
        if options.only in job.name:
            run_job(job, options.rounds)
    if options.only in "growth":
        run_growth(folder, options.rounds)


if __name__ == "__main__":
    main()
