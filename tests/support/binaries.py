"""What binutils say of a binary, and recordings made to order from that."""

import re

from support.perfdata import Recording
from support.tools import PROGRAMS, compile_program, hotlock, need, parse_tsv, run, total

SOURCE = PROGRAMS / "symbols.c"
BIAS = 0x10000000


def build(output, *flags, compiler="gcc", source=SOURCE):
    return compile_program(output, source, "-Wl,--build-id", *flags, compiler=compiler)


def addresses(binary):
    """The address of each symbol."""
    rows = map(str.split, run(need("nm"), "--defined-only", binary).stdout.splitlines())
    return {row[2]: int(row[0], 16) for row in rows}


def instructions(binary, function=None):
    """The address of each instruction of a function, or of all the text."""
    which = [f"--disassemble={function}"] if function else ["-d", "-j", ".text"]
    code = run(need("objdump"), "--no-show-raw-insn", *which, binary).stdout
    return [int(address, 16) for address in re.findall(r"^ +(\w+):\t", code, re.M)]


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run(need("readelf"), "-n", binary).stdout)[1]


def recording_of(binary, samples, with_id=True, **features):
    """One sample at each link-time address."""
    recording = Recording()
    recording.features.update(features)
    recording.load(binary, BIAS)
    if not with_id:
        recording.build_ids.clear()
    for address in samples:
        recording.sample(BIAS + address)
    return recording


def report(path, *options, key="symbol", **run_options):
    """The samples for each value of a key, and the messages."""
    done = hotlock("report", path, "--by", key, "--format", "tsv", *options, **run_options)
    return total(parse_tsv(done.stdout), key.split(",")[-1]), done.stderr
