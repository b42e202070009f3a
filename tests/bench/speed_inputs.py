"""What speed.py reads. Each input is made when it is first wanted, and then kept."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from support import bulk
from support.large_dwarf import program_with_dwarf, recording_of
from support.perfdata import Recording
from support.postgres import Postgres
from support.simulated import Program
from support.tools import BUILD, hotlock, need, record

TOOLS = BUILD / "tools"
FAST = ("-g", "-F", "25000", "-m", "4096")
# Seconds of pgbench -S, and perf's options.
BY_PERF = {
    "big": (25, FAST), "tenth": (2, FAST), "zstd": (25, (*FAST, "-z")),
    "dwarf": (7, ("--call-graph", "dwarf", "-F", "4000", "-m", "8192")),
    "sleeps": (10, ("-F", "10000", "-e", "context-switches/period=1/", "--switch-events", "-g",
                    "-d", "--user-regs", "-m", "8192")),
} | {f"{side}/run{n:02}": (4, ("-g", "-F", "10000")) for n in range(12) for side in "ab"}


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


def many_threads(path: Path, count: int) -> None:
    bulk.sleepers(path, 20 * count, threads=count)


def many_locks(path: Path, count: int) -> None:
    words = [*range(bulk.DATA, bulk.DATA + 64 * count, 64)] * 4
    bulk.many_locks(Program(path.with_suffix(".elf"), "contention.c"), path, words)


GROWTH = {
    "threads": many_threads,
    "locks": many_locks,
    "processes": made_to_order(many_processes),
    "mappings": made_to_order(many_mappings),
    "symbols": assembled(
        ".type f{n},@function\nf{n}: mov (%rdi),%rdi\nnopl 1(%rax)\nret\n.size f{n},8\n", "{}"),
    "loads in one function": assembled(
        "1: mov (%rdi),%rdi\ntest %rdi,%rdi\njne 1b\n",
        ".type f,@function\nf: {}ret\n.size f,.-f\n"),
}


def record_clang(path: Path) -> None:
    source = path.with_suffix(".cc")
    source.write_text('#include <regex>\nint main() { return regex_match("", std::regex("a")); }\n')
    record(path, need("clang++"), "-O2", "-c", source, "-o", path.with_suffix(".o"))


def record_large_dwarf(path: Path) -> None:
    path.with_suffix("").mkdir(exist_ok=True)
    recording_of(program_with_dwarf(path.with_suffix(""), 363), path)


class Inputs(ExitStack):
    """A context manager, since it may start a server."""

    def __init__(self, folder: Path):
        super().__init__()
        self.folder = folder

    @cached_property
    def server(self) -> Postgres:
        return self.enter_context(Postgres())

    def get(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.folder / f"{name}.data"
        if not path.exists():
            print(f"making {name}", file=sys.stderr)
            path.parent.mkdir(parents=True, exist_ok=True)
            make(path)
        return path

    def by_perf(self, name: str) -> Path:
        seconds, options = BY_PERF[name]
        return self.get(
            name, lambda path: self.server.record(path, f"-S -M prepared -T {seconds}", options))

    def runs(self, side: str) -> list[Path]:
        return [self.by_perf(name) for name in BY_PERF if name.startswith(f"{side}/")]

    def by_hotlock(self, seconds: int) -> Path:
        return self.get(f"locks-{seconds}s",
                        lambda path: self.server.record_locks(path, f"-T {seconds}"))

    def pipe(self) -> Path:
        return self.get("pipe", lambda path: subprocess.run(
            f"perf inject -i {self.by_perf('big')} -o - >{path}", shell=True, check=True))

    def lines(self) -> Path:
        """hotlock is a large enough program with DWARF, where the system's PostgreSQL has none."""
        return self.get("lines", lambda path: record(
            path, "sh", "-c",
            f"for i in $(seq 50); do {TOOLS}/hotlock-report {self.by_perf('big')}; done"))

    def wide(self) -> Path:
        return self.get("wide", lambda path: bulk.wide(path, 20_000_000))

    def wide_pack(self) -> Path:
        return self.get("wide-pack", lambda path: hotlock("pack", self.wide(), "-o", path))

    def directory(self) -> Path:
        return self.get("directory", lambda path: bulk.sleepers(path, 5_000_000))

    def grown(self, what: str, count: int) -> Path:
        return self.get(f"{what.split()[0]}-{count}", lambda path: GROWTH[what](path, count))
