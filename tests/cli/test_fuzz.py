"""Each parser under libFuzzer: a short seeded run, or ten minutes with --full."""

import lzma
import os
import shutil
from pathlib import Path

import pytest

from support import perfdata as p
from support.perfdata import Event, Recording
from support.tools import BUILD, PROGRAMS, ROOT, compile_program, missing, run

TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in (ROOT / "tests/fuzz").glob("fuzz_*.c"))


def write_perf_data_seeds(folder):
    everything = (p.USUAL | p.ADDR | p.READ | p.CALLCHAIN | p.RAW | p.BRANCH_STACK | p.REGS_USER
                  | p.STACK_USER | p.WEIGHT | p.DATA_SRC)
    for order in "<>":
        recording = Recording([Event(fields=everything, registers=0x1c0, flags=1 << 38 | 1 << 26),
                               Event("context-switches", fields=p.USUAL | p.CALLCHAIN)], order)
        recording.comm("seed", is_exec=True)
        recording.mmap("/none/seed", 0x1000, 0x1000, build_id=b"12345678")
        recording.mmap("//anon", 0x5000, 0x1000, data=True, shared=True)
        recording.mmap("[kernel.kallsyms]_text", 2**63, 0x1000, pid=-1)
        recording.fork(100, 101)
        recording.sample(0x1100, read=[5], chain=[p.CONTEXT_USER, 0x1100, p.CONTEXT_DEFERRED, 1],
                         registers=[1, 2, 0x1100], stack=bytes(16), branches=[(0x1100, 0x1200)],
                         address=0x5008, source=0x142)
        recording.add_timed(22, recording.words([1, 1, 0x1200]))
        recording.sample(2**63, event=1, misc=p.KERNEL, chain=[p.CONTEXT_USER, 0x1100, 0x1200])
        recording.switch(out=True)
        recording.switch(out=False)
        recording.lost(1)
        recording.add(68)
        stored = recording.records[-5]  # a zstd frame of one raw block
        block = (len(stored) << 3).to_bytes(3, "little") + stored
        recording.add(81, b"\x28\xb5\x2f\xfd\0\0" + block)
        (folder / f"file{ord(order)}").write_bytes(recording.as_file())
        (folder / f"pipe{ord(order)}").write_bytes(recording.as_pipe())
    fields = "".join(f"field:int {name}; offset:{4 * n}; size:4;\n"
                     for n, name in enumerate(["prev_pid", "prev_state", "next_pid"]))
    traced = Recording([Event("sched:sched_switch", (2, 300), p.USUAL | p.RAW)],
                       tracing=f"name: sched_switch\nID: 300\n{fields}".encode())
    for leaves, arrives in [(100, 101), (101, 100)]:
        traced.sample(0x1100, tid=leaves, raw=traced.pack("iii", leaves, 1, arrives))
    (folder / "traced").write_bytes(traced.as_pipe())
    noted = Recording([Event(), Event("mem:0x1100:x", (5, 0), address=0x1100)], notes=(
        "[markers]\n0x1100=futex\n[roles]\n100=backend\n[recording]\nstart=1\nend=2000000000\n"
        "unseen=\nlock-names=Lock 0x5000 16 128 4\\n\noutput=[figures]\\nthroughput=1\n"))
    noted.sample(0x1100, event=1)
    noted.switch(out=True)
    noted.sample(0x1100)
    (folder / "noted").write_bytes(noted.as_file())
    plain = Recording([Event(fields=p.USUAL | p.CALLCHAIN)])
    plain.sample(0x1100, count=4, chain=[p.CONTEXT_USER, 0x1100, 0x1200])
    (folder / "repeats").write_bytes(plain.as_file())


def write_elf_seeds(folder):
    def link(name, machine, *flags):
        return compile_program(
            folder / name, PROGRAMS / "linking.c", "-target", f"{machine}-linux-gnu", "-g0",
            "-fexceptions", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld",
            "-Wl,--build-id,-z,max-page-size=16,-z,norelro", *flags, compiler="clang")

    link("i386", "i386")
    link("aarch64", "aarch64", "-mbranch-protection=bti", "-Wl,-z,force-bti")
    link("big-endian", "powerpc64", "-mabi=elfv2")
    link("endbr", "x86_64", "-fcf-protection")
    run("objcopy", "--compress-debug-sections=zstd", link("zstd", "x86_64", "-g"))
    compile_program(folder / "module", PROGRAMS / "linking.c", "-c", "-g0")
    plain = link("plain", "x86_64")
    image = plain.read_bytes()
    no_sections = image[:40] + bytes(8) + image[48:60] + bytes(4) + image[64:]  # e_shoff, e_shnum
    (folder / "no-sections").write_bytes(no_sections)
    packed = folder / "xz"
    packed.write_bytes(lzma.compress(image, preset=0))
    run("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={packed}", plain, folder / "mini")
    packed.unlink()


def fuzz(target, folder, limit):
    fuzzer = Path(os.environ.get("HOTLOCK_FUZZ_BUILD", BUILD)) / "tests/fuzz" / f"fuzz_{target}"
    if not fuzzer.exists():
        missing("no build has the fuzz targets; docs/testing.md says how to make one")
    if target == "perf_data":
        write_perf_data_seeds(folder)
    elif target == "elf":
        write_elf_seeds(folder)
    else:
        seeds = "tests/packs" if target == "pack" else f"tests/fuzz/seeds/{target}"
        shutil.copytree(ROOT / seeds, folder, dirs_exist_ok=True)
    done = run(fuzzer, folder, "-seed=1", "-timeout=20", limit, cwd=folder, timeout=900)
    assert "Done " in done.stderr


@pytest.mark.parametrize("target", TARGETS)
def test_briefly(target, tmp_path):
    fuzz(target, tmp_path, "-runs=1000")


@pytest.mark.full
@pytest.mark.parametrize("target", TARGETS)
def test_at_length(target, tmp_path):
    fuzz(target, tmp_path, "-max_total_time=600")
