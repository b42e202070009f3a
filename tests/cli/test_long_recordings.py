"""Recordings long enough to be divided among threads, where every sample's place is known."""

import random
import re
from collections import Counter

import pytest

from support import perfdata as p
from support.perfdata import Event, Recording
from support.tools import hotlock, parse_tsv, table

CODE, KERNEL_CODE = 0x400000, 0xffffffff81000000
SAMPLES = 18000  # of 1 KiB each, which makes nine pieces
SERVERS = (100, 101, 102)


class Server:
    """Three processes that run `first`. It keeps the counts that a reader should arrive at."""

    def __init__(self):
        self.recording = Recording([Event(fields=p.USUAL | p.CALLCHAIN)])
        self.dice = random.Random(5)
        self.samples, self.history = [], {pid: [(0, "server", "first")] for pid in SERVERS}
        self.kernel = [(0, "[kernel.kallsyms]")]
        self.recording.mmap("[kernel.kallsyms]_text", KERNEL_CODE, 1 << 20, pid=-1)
        self.recording.comm("server", is_exec=True)
        self.recording.mmap("/missing/first", CODE, 1 << 20)
        for pid in SERVERS[1:]:
            self.recording.fork(100, pid)

    def run(self, count):
        for _ in range(count):
            pid, period = self.dice.choice(list(self.history)), self.dice.randrange(1, 99)
            in_kernel = self.dice.random() < 0.2
            ip = (KERNEL_CODE if in_kernel else CODE) + self.dice.randrange(64)
            self.recording.sample(ip, pid=pid, period=period,
                                  misc=p.KERNEL if in_kernel else p.USER,
                                  chain=[p.CONTEXT_KERNEL if in_kernel else p.CONTEXT_USER, ip,
                                         *[0] * 119])
            self.samples.append((self.recording.now, pid, period, in_kernel))
            if len(self.samples) % 700 == 0:
                self.recording.add(68)  # the end of a round

    def moment(self, samples_ago):
        return self.samples[-samples_ago - 1][0] + 1

    def fork(self, late):
        """`late` samples of the child come before its record in the file."""
        time = self.moment(0)
        self.history[200] = [(time, "server", "first")]
        self.run(late)
        self.recording.fork(100, 200, time=time)

    def remap(self, late):
        self.recording.mmap("/missing/second", CODE, 1 << 20, pid=101, time=self.moment(late))
        self.history[101].append((self.moment(late), "server", "second"))

    def rename(self, late):
        self.recording.comm("worker", pid=102, time=self.moment(late))
        self.history[102].append((self.moment(late), "worker", "first"))

    def load_module(self, late):
        self.recording.mmap("/missing/nic.ko", KERNEL_CODE, 4096, pid=-1, time=self.moment(late))
        self.kernel.append((self.moment(late), "[nic]"))

    def expected(self):
        samples, periods = Counter(), Counter()
        for time, pid, period, in_kernel in self.samples:
            _, comm, image = max(state for state in self.history[pid] if state[0] <= time)
            if in_kernel:
                _, image = max(state for state in self.kernel if state[0] <= time)
            samples[str(pid), comm, image] += 1
            periods[str(pid), comm, image] += period
        return {key: (samples[key], periods[key]) for key in samples}

    def check(self, path, as_pipe=False):
        path.write_bytes(self.recording.as_pipe() if as_pipe else self.recording.as_file())
        expected = self.expected()
        for jobs in (1, 2, 3):
            done = hotlock("report", path, "--by", "pid,comm,image", "--format", "tsv",
                           "--jobs", jobs)
            assert {(row["pid"], row["comm"], row["image"]): (int(row["samples"]),
                                                              int(row["period"]))
                    for row in parse_tsv(done.stdout)} == expected
        return done.stderr


@pytest.mark.parametrize("as_pipe", [False, True])
def test_a_quiet_server(tmp_path, as_pipe):
    server = Server()
    server.run(SAMPLES)
    server.check(tmp_path / "data", as_pipe)


@pytest.mark.parametrize("change", [Server.fork, Server.remap, Server.rename, Server.load_module])
@pytest.mark.parametrize("when, late", [(0.35, 0), (0.4, 30), (0.8, 30), (0.95, 4000)])
def test_a_change_takes_effect_at_its_time_wherever_its_record_is(tmp_path, change, when, late):
    server = Server()
    server.run(int(when * SAMPLES))
    change(server, late)
    server.run(SAMPLES - int(when * SAMPLES))
    server.check(tmp_path / "data")


def test_a_child_inherits_a_mapping_whose_record_comes_last(tmp_path):
    server = Server()
    early = server.recording.now
    server.recording.fork(100, 103)
    server.history = {103: [(0, "server", "second")]}
    server.run(SAMPLES)
    server.recording.mmap("/missing/second", CODE, 1 << 20, time=early)
    server.check(tmp_path / "data")


def test_losses_and_the_duration_add_up(tmp_path):
    server = Server()
    for _ in range(10):
        server.run(SAMPLES // 10)
        server.recording.lost(7)
        server.recording.now += 10**9
    assert "dropped 70 samples" in server.check(tmp_path / "data")
    assert re.search(r"18,000 samples of cpu-clock, 9\.0 s, 70 lost",
                     hotlock("report", tmp_path / "data", "--by", "pid").stdout)


def test_a_directory_with_an_empty_file(tmp_path):
    server = Server()
    head = len(server.recording.records)
    server.run(SAMPLES)
    records, server.recording.records = server.recording.records, server.recording.records[:head]
    server.recording.is_directory = True
    server.recording.save(tmp_path / "data")
    for number, part in enumerate([records[head:9000], [], records[9000:]]):
        (tmp_path / f"data.{number}").write_bytes(b"".join(part))
    assert "18,000 samples of cpu-clock, 0.0 s" in hotlock("report", tmp_path, "--by", "pid").stdout


@pytest.mark.parametrize("keys", ["caller", "stack"])
def test_more_kinds_of_sample_than_are_remembered(tmp_path, keys):
    """Each function of a perf map is one byte, so that every chain has a name of its own."""
    dice, pid = random.Random(8), 2**31 - 9
    recording = Recording([Event(fields=p.USUAL | p.CALLCHAIN)])
    recording.comm("jit", pid=pid)
    recording.mmap("//anon", CODE, 4096, pid=pid)
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp" / f"perf-{pid}.map").write_text(
        "".join(f"{CODE + n:x} 1 f{n}\n" for n in range(12)))
    expected = Counter()
    for _ in range(40000):
        leaf, *callers = dice.choices(range(12), k=dice.randrange(2, 7))
        period = dice.randrange(1, 99)
        recording.sample(CODE + leaf, pid=pid, period=period,
                         chain=[p.CONTEXT_USER, CODE + leaf, *(CODE + n + 1 for n in callers)])
        names = [f"f{n}" for n in (leaf, *callers)]
        expected[names[1] if keys == "caller" else ";".join(reversed(names))] += period
    rows = parse_tsv(hotlock("report", recording.save(tmp_path / "data"), "--symfs", tmp_path,
                             "--by", keys, "--format", "tsv").stdout)
    assert {row[keys]: int(row["period"]) for row in rows} == expected


def test_chains_that_a_multiplicative_hash_confuses(tmp_path):
    """A change in a product's top bit stays there, and one in a later word can cancel it."""
    recording = Recording([Event(fields=p.USUAL | p.CALLCHAIN)])
    recording.mmap("/missing/low", CODE, 4096)
    recording.mmap("/missing/middle", CODE | 1 << 31, 4096)
    recording.mmap("/missing/high", CODE | 1 << 63, 4096)
    for high, middle in [(0, 0), (1 << 63, 1 << 31)] * 2:
        chain = [p.CONTEXT_USER, CODE, CODE + 1, CODE + 2 | high, CODE + 3, CODE + 4 | middle,
                 CODE + 5]
        recording.sample(CODE, count=5, chain=chain)
        recording.add(68)
    rows = table("report", recording.save(tmp_path / "data"), "--by", "stack")
    assert sorted(("high" in row["stack"], row["samples"]) for row in rows) == [
        (False, "10"), (True, "10")]


def test_samples_that_differ_in_one_field_are_no_repeats(tmp_path):
    fields = p.USUAL | p.CALLCHAIN
    recording = Recording([Event(fields=fields), Event("cycles", fields=fields)])
    recording.mmap("[kernel.kallsyms]_text", CODE, 4096, pid=-1)
    recording.mmap("/missing/first", CODE, 4096)
    recording.mmap("/missing/second", CODE + 4096, 4096)
    recording.mmap("/missing/third", CODE, 4096, pid=200)
    changes = [{}, {"ip": CODE + 4096}, {"event": 1}, {"pid": 200}, {"tid": 101}, {"cpu": 1},
               {"cpu": 1 << 16}, {"misc": p.KERNEL}, {"chain": [p.CONTEXT_USER, CODE, CODE + 4097]}]
    for _ in range(3):
        for change in changes:
            recording.sample(**{"ip": CODE, "chain": [p.CONTEXT_USER, CODE], **change}, count=40)
    rows = table("report", recording.save(tmp_path / "data"), "--by", "tid,cpu,image,stack")
    assert [row["samples"] for row in rows] == ["120"] * len(changes)


def test_a_sample_cut_short_is_skipped_whatever_is_asked(tmp_path):
    recording = Recording([Event(fields=p.USUAL | p.CALLCHAIN)])
    recording.sample(CODE, count=50, chain=[p.CONTEXT_USER, CODE])
    recording.add(9, recording.records[-1][8:-8], p.USER)
    path = recording.save(tmp_path / "data")
    for key in ("image", "stack"):
        done = hotlock("report", path, "--by", key, "--format", "tsv")
        assert [row["samples"] for row in parse_tsv(done.stdout)] == ["50"]
        assert "skipped 1 sample" in done.stderr
