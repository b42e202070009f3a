"""Recordings of millions of records, made column by column, since one at a time takes minutes."""

import random
import struct
from array import array
from itertools import accumulate

from support import perfdata as p
from support.perfdata import Event, Recording
from support.simulated import Run

CODE, DATA, START = 0x400000, 0x10000000, 2 * 10**9
SAMPLE, SWITCH, ROUND = 9, 14, struct.pack("<IHH", 68, 0, 8)
OUT = 1 << 13
LOAD = 1 << 1  # in a data source


def records(count, *groups):
    """`count` times over, one record for each group: its type, its misc, then its words.

    A word is a number, or has one for each time.
    """
    columns = [column for kind, misc, *words in groups
               for column in (kind | misc << 32 | 8 * (1 + len(words)) << 48, *words)]
    table = array("Q", bytes(8 * count * len(columns)))
    for at, column in enumerate(columns):
        table[at::len(columns)] = (array("Q", [column]) * count if isinstance(column, int)
                                   else array("Q", column))
    return table.tobytes()


def save(recording, path, blocks):
    """Adds the blocks of records after those that it has, without holding them all."""
    with open(path, "wb") as file:
        file.write(recording.as_pipe())
        for block in blocks:
            file.write(block + ROUND)
    return path


def server(*events):
    recording = Recording(list(events))
    recording.comm("server")
    recording.mmap("/missing/server", CODE, 1 << 20)
    return recording


def wide(path, samples, threads=1000, cpus=256, places=20000):
    """Samples with stacks, 1 µs apart, each from any thread and CPU. A few places have most."""
    dice, size = random.Random(1), min(samples, 100000)
    weights = list(accumulate(1 / rank for rank in range(1, places + 1)))
    tasks = [100 | 101 + thread << 32 for thread in range(threads)]

    def block(first):
        ips = dice.choices(range(CODE, CODE + 16 * places, 16), cum_weights=weights, k=size)
        callers = [CODE + (ip * 37 + dice.getrandbits(2) * 64) % 65536 for ip in ips]
        times = range(START + first * 1000, START + (first + size) * 1000, 1000)
        return records(size, (SAMPLE, p.USER, 1, ips, dice.choices(tasks, k=size), times,
                              dice.choices(range(cpus), k=size), 1000,
                              3, p.CONTEXT_USER, ips, callers))
    return save(server(Event(fields=p.USUAL | p.CALLCHAIN)), path,
                map(block, range(0, samples, size)))


def sleepers(folder, waits, threads=64, cpus=8):
    """As from perf record --threads. In turn, each thread runs for 10 µs and then sleeps for 90."""
    fields = p.USUAL | p.CALLCHAIN
    recording = server(Event("context-switches", fields=fields, period=1))
    recording.is_directory = True
    folder.mkdir(exist_ok=True)
    recording.save(folder / "data")
    for cpu in range(cpus):
        # A thread moves to the next CPU at every turn.
        turns = [(turn, thread) for turn in range(waits // threads)
                 for thread in range((cpu - turn) % cpus, threads, cpus)]
        tasks = [100 | 101 + thread << 32 for _, thread in turns]
        starts = [START + turn * 100000 + thread // cpus * 11000 for turn, thread in turns]
        ends = [start + 10000 for start in starts]
        places = [CODE + 16 * (turn % 5) for turn, _ in turns]
        (folder / f"data.{cpu}").write_bytes(records(
            len(turns), (SWITCH, 0, tasks, starts, cpu, 1),
            (SAMPLE, p.USER, 1, places, tasks, [end - 100 for end in ends], cpu, 1,
             3, p.CONTEXT_USER, places, CODE + 4096),
            (SWITCH, OUT, tasks, ends, cpu, 1)))
    return folder


def loads(path, addresses):
    """One memory sample for each of those addresses, in order."""
    recording = server(Event("mem-loads", (4, 0x1cd), p.USUAL | p.ADDR | p.DATA_SRC))
    recording.mmap("//anon", DATA, 1 << 32, data=True)
    times = range(START, START + 1000 * len(addresses), 1000)
    return save(recording, path, [records(len(addresses), (
        SAMPLE, p.USER | p.EXACT_IP, 1, CODE, 100 | 100 << 32, times, addresses, 0, 1000, LOAD))])


def many_locks(program, path, words):
    """For a simulated.Program of contention.c: a sample at a mutex for each of those addresses."""
    run, marker = Run(program, data=False), DATA - 8
    run.touch(["pthread_mutex_lock", "use_heap"], "lock cmpxchg", marker, count=1, time=START)
    _, *model = array("Q", run.recording.records.pop())
    run.recording.mmap("//anon", DATA, 1 << 32, data=True)
    varying = {marker: words, START: range(START, START + 1000 * len(words), 1000)}
    columns = [varying.get(word, word) for word in model]
    run.recording.records.append(records(len(words), (SAMPLE, p.USER, *columns)))
    return run.recording.save(path)
