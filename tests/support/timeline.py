"""Threads of sections.c that run, sleep and wait at times that are made to order."""

import re

from support import perfdata as p
from support.perfdata import Event
from support.simulated import ENOSYS, FUTEX_WAIT, PRIVATE, Run

MS = 10**6
FUTEX_WAKE = 1
START = 10**4 * MS


class Timeline(Run):
    """Times are in milliseconds, and a thread that runs has a sample in the middle of each."""

    def __init__(self, program, threads=8):
        super().__init__(program)
        self.recording.events[0].period = MS
        self.steps = []
        for tid in range(102, 101 + threads):
            self.recording.fork(100, 100, tid=tid)
        self.runs(100, 0, 1, "outside", "plain", start=0)

    def at(self, time, action, *arguments, **details):
        self.steps.append((START + round(time * MS), action, arguments, details))

    def callers(self, *calls):
        return self.program.returns(*calls, "main")

    def runs(self, tid, since, until, work, *callers, start=0.5, stack=None):
        ip = self.program.find(work, "call")[1]
        for time in range(since, until):
            self.at(time + start, self.sample, ip, stack or self.callers(work, *callers), {},
                    tid=tid)

    def spins(self, tid, since, until, function, pattern):
        ip = self.program.find(function, pattern)[1]
        for time in range(since, until):
            self.at(time + 0.5, self.sample, ip, self.callers(function), {}, tid=tid)

    def is_off(self, tid, since, until, ip, stack, values=None, preempted=False):
        self.at(since - 1e-6, self.sample, ip, stack, values or {}, event=1, tid=tid,
                kernel=(p.CONTEXT_KERNEL, 0xffff_ffff_8100_0000), misc=p.KERNEL)
        self.at(since, self.recording.switch, True, preempted, tid=tid)
        self.at(until, self.recording.switch, False, tid=tid)

    def sleeps(self, tid, since, until, *calls):
        ip = self.program.find(calls[0], "syscall")[1]
        self.is_off(tid, since, until, ip, self.callers(*calls))

    def is_preempted(self, tid, since, until, work, *callers):
        ip = self.program.find(work, "call")[1]
        self.is_off(tid, since, until, ip, self.callers(work, *callers), preempted=True)

    def on_futex(self, tid, since, until, word, function, stack):
        values = {"rdi": word, "rsi": FUTEX_WAIT | PRIVATE, "rdx": 2, "rax": 2**64 - ENOSYS}
        self.is_off(tid, since, until, self.program.find(function, "syscall")[1], stack, values)

    def waits(self, tid, since, until, caller="plain", mutex="table_mutex", call=0):
        """On a mutex, at the first or a later of the caller's calls to take one."""
        inner = self.program.returns("__lll_lock_wait", "pthread_mutex_lock")
        stack = [*inner, self.calls(caller, "pthread_mutex_lock")[call], *self.callers(caller)]
        self.on_futex(tid, since, until, self.program.symbols[mutex], "__lll_lock_wait", stack)

    def waits_in(self, tid, since, until, word, *calls):
        """In a function of the C library's that sleeps through its common futex code."""
        stack = [self.program.find(calls[0], "call.*futex")[1], *self.callers(*calls)]
        self.on_futex(tid, since, until, word, "__futex_abstimed_wait_common", stack)

    def calls(self, caller, callee):
        """The return address of each."""
        body, target = self.program.body(caller), self.program.symbols[callee]
        return [after for (_, text), (after, _) in zip(body, body[1:])
                if re.search(rf"call +{target:x} ", text)]

    def save(self, folder, name="perf.data", end=None):
        """With `end`, the main thread has a last sample then."""
        if end:
            self.runs(100, end, end + 1, "outside", "plain", start=0)
        for time, action, arguments, details in sorted(self.steps, key=lambda step: step[0]):
            action(*arguments, time=time, **details)
        return super().save(folder, name)


class ProbedTimeline(Timeline):
    """As hotlock-record has it: only a lock's sleeps and wake-ups have stacks."""

    def __init__(self, program):
        super().__init__(program)
        usual = self.recording.events[0]
        self.probes = [program.find(name, "syscall")[1] - 2
                       for name in ("__lll_lock_wait", "__lll_lock_wake")]
        self.recording.events[1:] = [
            Event(f"mem:{probe:#x}:x", (5, 0), usual.fields, registers=usual.registers,
                  address=probe) for probe in self.probes]
        self.recording.notes = "[markers]\n" + "".join(f"{at:#x}=futex\n" for at in self.probes)

    def is_off(self, tid, since, until, ip, stack, values=None, preempted=False):
        if values:
            self.at(since - 0.005, self.sample, self.probes[0], stack, values, event=1, tid=tid)
        self.at(since, self.recording.switch, True, preempted, tid=tid)
        self.at(until, self.recording.switch, False, tid=tid)

    def wakes(self, tid, time, caller, mutex="table_mutex"):
        inner = self.program.find("__pthread_mutex_unlock_usercnt", "call.*lll_lock_wake")[1]
        stack = [inner, self.calls(caller, "pthread_mutex_unlock")[0], *self.callers(caller)]
        values = {"rdi": self.program.symbols[mutex], "rsi": FUTEX_WAKE | PRIVATE, "rdx": 1}
        self.at(time, self.sample, self.probes[1], stack, values, event=2, tid=tid)
