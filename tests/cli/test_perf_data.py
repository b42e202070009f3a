"""The perf.data reader: against perf itself, and on recordings made to order."""

import random
import subprocess
from collections import Counter

import pytest

from support import perfdata as p
from support.oracle import perf_counts
from support.perfdata import Event, Recording
from support.tools import (PROGRAMS, compile_program, corpus, hotlock, need, parse_tsv, record,
                           run, table, total)


def by_image(path, *arguments, key="image", **options):
    return total(table("report", path, "--by", key, *arguments, **options), key)


def simple(**options):
    recording = Recording(**options)
    recording.comm("server", is_exec=True)
    recording.mmap("/none/server", 0x1000, 0x1000)
    recording.mmap("/none/libone.so", 0x7000, 0x1000)
    recording.sample(0x1100, 3)
    recording.sample(0x7100, 2)
    return recording


@pytest.mark.parametrize("flags, options", [
    (["-pie"], []),
    (["-no-pie"], ["-g", "--user-callchains"]),
    (["-pie"], ["-z"]),
    (["-pie"], ["--threads"]),
    (["-pie"], ["--buildid-mmap"]),
    (["-pie"], ["-e", "task-clock", "-e", "page-faults"]),
])
def test_real_recordings_agree_with_perf(tmp_path, flags, options):
    program = compile_program(tmp_path / "calls", PROGRAMS / "calls.c", *flags)
    data = record(tmp_path / "perf.data", "sh", "-c", f"{program} five & {program} five; wait",
                  options=["-F", 5000, *options])
    ours, perfs = Counter(), perf_counts(data)
    for row in table("report", data, "--by", "image,symbol"):
        ours[row["image"], row["symbol"]] += int(row["samples"])
    assert ours["calls", "leaf"] == perfs["calls", "leaf"] > 0
    assert sum(ours.values()) == sum(perfs.values())


def test_a_real_pipe(tmp_path, calls):
    piped = run(need("perf"), "record", "-q", "-N", "-e", "cpu-clock", "-o", "-", calls, "five",
                text=False).stdout
    (tmp_path / "piped").write_bytes(piped)
    output = hotlock("report", "-", "--by", "symbol", "--format", "tsv", input=piped, text=False)
    ours = total(parse_tsv(output.stdout.decode()), "symbol")
    assert ours["leaf"] == perf_counts(tmp_path / "piped")["calls", "leaf"] > 0


def test_corpus_recordings():
    def kind(image):
        return "[]" if image.startswith("[") else image

    for answer in sorted(corpus("perf").glob("*.expected.tsv")):
        want = parse_tsv(answer.read_text())
        done = hotlock("report", str(answer).replace(".expected.tsv", ".data"), "--by", "image",
                       "--format", "tsv", status=0 if want else 1)
        got = [row for row in parse_tsv(done.stdout) if row["event"] != "wait"]
        for column in ("samples", "period"):
            assert (total([{**row, "kind": kind(row["image"])} for row in got], "kind", column)
                    == total([{**row, "kind": kind(row["dso"])} for row in want], "kind", column)
                    ), answer.name


def test_corpus_memory_samples():
    for answer in sorted(corpus("perf").glob("*.mem.tsv")):
        want = {}
        for row in parse_tsv(answer.read_text()):
            level = row["decoded"].split("|LVL ")[1].replace("/", " ").split()[0]
            want.setdefault(level, []).append(int(row["weight"]))
        rows = table("report", str(answer).replace(".mem.tsv", ".data"), "--by", "level")
        rows = [{**row, "level": row["level"].split()[0],
                 "weight": str(float(row["latency"]) * int(row["samples"]))} for row in rows]
        assert total(rows, "level") == {level: len(w) for level, w in want.items()}
        assert total(rows, "level", "weight") == pytest.approx(
            {level: sum(weights) for level, weights in want.items()}, abs=0.01)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("attr_size", [64, 72, 128, 144, 256])
@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_byte_orders_and_attr_sizes(tmp_path, order, attr_size, form):
    recording = simple(order=order, attr_size=attr_size, events=[Event("cycles"), Event()])
    recording.add(200, bytes(24))
    recording.sample(0x9100, event=1, time=recording.now + 5000)
    recording.mmap("/none/late.so", 0x9000, 0x1000)
    (tmp_path / "data").write_bytes(form(recording))
    rows = table("report", tmp_path / "data", "--by", "comm,image", "--strict")
    assert [(r["event"], r["comm"], r["image"], r["samples"], r["period"]) for r in rows] == [
        ("cycles", "server", "server", "3", "3000"),
        ("cycles", "server", "libone.so", "2", "2000"),
        ("cpu-clock", "server", "late.so", "1", "1000"),
    ]


def test_fork_exec_and_remapping_in_any_file_order(tmp_path):
    recording = simple()
    recording.fork(100, 200)
    recording.fork(100, 100, tid=101)
    recording.mmap("/none/libtwo.so", 0x7400, 0x400)
    recording.sample(0x7500, 1, tid=101)
    recording.sample(0x7900, 1)
    recording.sample(0x7500, 4, pid=200)
    recording.comm("child", pid=200, is_exec=True)
    recording.mmap("/none/child", 0x1000, 0x1000, pid=200)
    recording.sample(0x1100, 5, pid=200)
    recording.sample(0x7500, 6, pid=200)
    for seed in range(5):
        random.Random(seed).shuffle(recording.records)
        rows = table("report", recording.save(tmp_path / "data"), "--by", "comm,tid,image")
        assert {(r["comm"], r["tid"], r["image"]): int(r["samples"]) for r in rows} == {
            ("server", "100", "server"): 3,
            ("server", "100", "libone.so"): 3,
            ("server", "101", "libtwo.so"): 1,
            ("server", "200", "libone.so"): 4,
            ("child", "200", "child"): 5,
            ("child", "200", "[unknown]"): 6,
        }


def test_file_order_serves_without_times(tmp_path):
    recording = simple(events=[Event(fields=p.IP | p.TID)])
    recording.mmap("/none/libtwo.so", 0x7000, 0x1000)
    recording.sample(0x7100, 4)
    data = recording.save(tmp_path / "data")
    assert by_image(data) == {"server": 3, "libone.so": 2, "libtwo.so": 4}
    assert "--time needs" in hotlock("report", data, "--time", "1,2", status=1).stderr


def test_leader_sampling_counts_differences(tmp_path):
    group = {"fields": p.USUAL | p.READ, "read_format": 4 | 8 | 16}
    recording = Recording([Event("cycles", **group), Event("instructions", **group)])
    for cycles, instructions in [(100, 40), (250, 40), (450, 100)]:
        recording.sample(0x1100, read=[2, cycles, 1, 0, instructions, 2, 0])
    rows = table("report", recording.save(tmp_path / "data"), "--by", "image")
    assert [(r["event"], r["samples"], r["period"]) for r in rows] == [
        ("cycles", "3", "450"), ("instructions", "2", "100")]


def test_an_event_recorded_twice_is_not_added_up(tmp_path):
    recording = simple(events=[Event(), Event()])
    recording.sample(0x1100, 7, event=1)
    rows = table("report", recording.save(tmp_path / "data"), "--by", "comm")
    assert total(rows, "event") == {"cpu-clock": 5, "cpu-clock#2": 7}


def test_traces_are_skipped_and_said(tmp_path):
    recording = simple()
    recording.add(71, recording.words([600_000, 0, 0, 0, 0]))
    recording.records.append(b"\x09" * 600_000)
    recording.sample(0x1100)
    done = hotlock("report", recording.save(tmp_path / "data"), "--strict")
    assert "6 samples" in done.stdout and "600,000 bytes of AUX" in done.stderr


def test_lost_samples_are_counted(tmp_path):
    recording = simple()
    recording.lost(1200)
    recording.lost(34)
    done = hotlock("report", recording.save(tmp_path / "data"))
    assert "1,234 lost" in done.stdout and "1,234" in done.stderr


def test_a_killed_recording_gives_its_samples(tmp_path):
    (tmp_path / "data").write_bytes(simple().as_file(finished=False))
    assert by_image(tmp_path / "data") == {"server": 3, "libone.so": 2}
    assert "did not finish" in hotlock("report", tmp_path / "data").stderr
    hotlock("report", tmp_path / "data", "--strict", status=1)


def test_a_cut_recording_gives_every_whole_sample(tmp_path):
    recording = simple()
    whole, size = recording.as_file(), len(recording.records[-1])
    first = whole.index(recording.records[-5])
    for cut in sorted(random.Random(1).sample(range(9, len(whole)), 40)):
        (tmp_path / "data").write_bytes(whole[:cut])
        samples = min(max(cut - first, 0) // size, 5)
        done = hotlock("report", tmp_path / "data", "--by", "pid", "--format", "tsv",
                       status=0 if samples else 1)
        assert sum(total(parse_tsv(done.stdout), "pid").values()) == samples
        assert f"{tmp_path}/data: byte " in done.stderr


def test_damage_is_located_and_counted(tmp_path):
    recording = simple()
    recording.records.insert(-2, bytes(8))
    data = recording.save(tmp_path / "data")
    offset = data.read_bytes().index(recording.records[-2]) - 8
    assert by_image(data) == {"server": 3}
    assert (f"byte {offset}: this is not a record; the last 120 bytes were not read"
            in hotlock("report", data).stderr)


def compressed(recording, records, kind, chunk):
    packed = subprocess.run([need("zstd"), "-c"], input=records, capture_output=True,
                            check=True).stdout
    for start in range(0, len(packed), chunk):
        part = packed[start:start + chunk]
        if kind == 83:
            part = recording.words([len(part)]) + part + bytes(-len(part) % 8)
        recording.add(kind, part)
        recording.add(68)
    return recording


@pytest.mark.parametrize("kind", [81, 83])
@pytest.mark.parametrize("chunk", [13, 60000])
def test_records_straddle_compressed_ones(tmp_path, kind, chunk):
    plain = simple()
    plain.sample(0x1200, 20000)
    data = compressed(Recording(), b"".join(plain.records), kind, chunk).save(tmp_path / "data")
    assert by_image(data, "--strict") == {"server": 20003, "libone.so": 2}


def test_a_compression_bomb_is_refused(tmp_path):
    sample = simple().records[-1]
    data = compressed(simple(), sample * 3_000_000, 81, 60000).save(tmp_path / "data")
    assert "which is the limit" in hotlock("report", data, "--strict", status=1).stderr


def test_mutated_files_never_crash(tmp_path):
    fields = p.USUAL | p.CALLCHAIN | p.REGS_USER | p.STACK_USER | p.BRANCH_STACK
    recording = simple(events=[Event(fields=fields, registers=0x1c0), Event("cycles")])
    recording.sample(0x1100, chain=[p.CONTEXT_USER, 0x1100, 0x7100], registers=[1, 2, 0x1100],
                     stack=bytes(64), branches=[(0x1100, 0x7100)])
    dice = random.Random(2)
    for trial in range(60):
        damaged = bytearray(recording.as_pipe() if trial % 2 else recording.as_file())
        for _ in range(dice.randrange(1, 6)):
            damaged[dice.randrange(8, len(damaged))] = dice.choice([0, 1, 0x7f, 0xff])
        (tmp_path / "data").write_bytes(damaged)
        done = hotlock("report", tmp_path / "data", status=None)
        assert done.returncode in (0, 1) and "Sanitizer" not in done.stderr, trial
