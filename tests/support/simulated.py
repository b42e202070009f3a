"""Compiled code with samples, registers and sleeps that are made to order."""

import re

from support import perfdata as p
from support.binaries import addresses, build
from support.oracle import instructions
from support.perfdata import Event, Recording
from support.tools import PROGRAMS

SECOND = 10**9
HEAP, SHARED = 0x5000_0000, 0x7000_0000
# In perf's order, by their bits in the mask.
REGISTERS = dict(zip("rax rbx rcx rdx rsi rdi rbp rsp rip".split(), range(9))) | {
    f"r{number}": number + 8 for number in range(8, 16)}
FUTEX_WAIT, PRIVATE, ENOSYS = 0, 0x80, 38


class Program:
    def __init__(self, path, source, *flags, **options):
        self.path = build(path, "-static", "-pthread", "-fno-omit-frame-pointer",
                          "-fno-optimize-sibling-calls", *flags, source=PROGRAMS / source,
                          **options)
        self.symbols, self.code = addresses(self.path), instructions(self.path)

    def body(self, function):
        return next(body for body in self.code.values()
                    if body and body[0][0] == self.symbols[function])

    def find(self, function, pattern):
        """The first instruction that matches, and the address of the next."""
        body = self.body(function)
        return next((body[i][1], body[i + 1][0]) for i in range(len(body))
                    if re.search(pattern, body[i][1]))

    def returns(self, *calls):
        """The stack of a function that the next one called, and so on outwards."""
        return [self.find(caller, rf"call +{self.symbols[callee]:x} ")[1]
                for callee, caller in zip(calls, calls[1:])]


class Run:
    def __init__(self, program, registers=True, pids=(100,), data=True):
        fields = p.USUAL | p.CALLCHAIN | (p.REGS_USER if registers else 0)
        mask = sum(1 << bit for bit in REGISTERS.values()) if registers else 0
        self.program = program
        self.recording = Recording([Event(name, fields=fields, registers=mask)
                                    for name in ("cpu-clock", "context-switches")])
        for pid in pids:
            self.recording.load(program.path, pid=pid)
            if data:
                self.recording.mmap("[heap]", HEAP, 1 << 20, pid=pid, data=True)
                self.recording.mmap("/dev/zero (deleted)", SHARED, 4096, pid=pid, inode=7,
                                    data=True, shared=True)
        self.recording.fork(100, 100, tid=101)

    def sample(self, ip, stack, values, kernel=(), **details):
        self.recording.sample(
            kernel[-1] if kernel else ip, chain=[*kernel, p.CONTEXT_USER, ip, *stack],
            registers=[{"rip": ip, **values}.get(name, 0) for name in REGISTERS], **details)

    def touch(self, calls, pattern, address=None, count=10, **details):
        """Samples just after an instruction, whose base register leads to `address`."""
        text, ip = self.program.find(calls[0], pattern)
        offset, base = re.search(r"(-?0x\w+)?\(%(\w+)", text).groups("0")
        self.sample(ip, self.program.returns(*calls),
                    {base: address - int(offset, 16)} if address else {}, count=count, **details)

    def sleep(self, function, stack, start, end, word, operation, value=2):
        values = {"rdi": word, "rsi": operation, "rdx": value, "rax": 2**64 - ENOSYS}
        self.sample(self.program.find(function, "syscall")[1], stack, values, event=1,
                    kernel=(p.CONTEXT_KERNEL, 0xffff_ffff_8100_0000), misc=p.KERNEL,
                    time=round(start * SECOND) - 1)
        self.recording.switch(True, time=round(start * SECOND))
        self.recording.switch(False, time=round(end * SECOND))

    def save(self, folder, name="perf.data"):
        return self.recording.save(folder / name)
