"""Why an access is slow, from samples whose registers are made to order."""

import random
import re

import pytest

from support import perfdata as p
from support.assembly import START, Program
from support.perfdata import Event
from support.tools import hotlock, need, run, table, total

NAMES = "rax rbx rcx rdx rsi rdi rbp rsp rip flags".split() + [f"r{n}" for n in range(8, 16)]
MASK, RESUME = 0xff03ff, 1 << 16
HEAP, PERIOD = 0x7f00_0000_0000, 200_000
WITH_REGISTERS = Event(fields=p.USUAL | p.REGS_USER, registers=MASK, period=PERIOD)

# Each access follows a branch or an entry, so that there is a doubt to lift.
CODE = {
    "probe": "mov (%rdi),%rax; probe_at: ret",
    "neighbour": "mov 8(%rdi),%rax; neighbour_at: ret",
    "update": "mov (%rdi),%rax; update_at: mov %rax,(%rsi); ret",
    "store": "add $8,%rsi; fault_at: mov %rax,(%rdi); store_at: ret",
    "count": "incq (%rdi); count_at: ret",
    "hashed": "mov %rsi,%rax; shr $8,%rax; shl $6,%rax; add %rdi,%rax; mov (%rax),%rax; "
              "hashed_at: ret",
    "indexed": "mov 8(%rdi),%rax; jz 1f; mov (%rax,%rsi),%rax; indexed_at: nop; 1: ret",
    "element": "mov (%rdi,%rax,8),%rax; element_at: ret",
    "chase": "nop; 1: mov (%rdi),%rdi; chase_at: test %rdi,%rdi; jne 1b; ret",
    "scan": "nop; 1: cmp (%rdi),%rsi; scan_at: lea 8(%rdi),%rdi; jne 1b; ret",
    "twice": "cmp 8(%rdi),%rsi; jz 1f; mov (%rdi),%rax; twice_at: nop; 1: ret",
    "lost": "mov (%rdi),%rdi; lost_at: ret",
    "second": "mov (%rsi),%rdx; mov (%rdi),%rax; second_at: ret",
    "indirect": "nop; 1: mov (%rdi),%rax; mov 8(%rax),%rax; indirect_at: add $8,%rdi; jne 1b; ret",
    "reckon": "add %rsi,%rax; reckon_at: ret",
    "pin": "lock incl (%rdi); pin_at: ret",
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("causes"), CODE, "x86_64")


class Scene:
    """Each call of run() is a second in which some threads are sampled side by side."""

    def __init__(self, program, event=WITH_REGISTERS):
        self.program, self.random = program, random.Random(1)
        self.recording, self.now = program.recording(event), START
        for tid in 101, 102:
            self.recording.fork(100, 100, tid=tid)

    def anywhere(self, size):
        return HEAP + self.random.randrange(size // 64) * 64

    def run(self, *threads, steps=400):
        """A thread is its id, a label, and a function from the step to its registers."""
        for step in range(steps):
            for tid, label, registers in threads:
                ip = self.program.at[f"{label}_at"]
                values = {"rip": ip, **registers(step)}
                self.recording.sample(ip, tid=tid, time=self.now + step * 10**9 // steps,
                                      registers=[values.get(name, 0) for name in NAMES])
        self.now += 10**9
        return self

    def save(self, folder, name="perf.data"):
        return self.recording.save(folder / name)


def stall(path, function):
    rows = [row for row in table("annotate", "-i", path, function) if row["kind"] != "other"]
    return max(rows, key=lambda row: float(row["blamed"] or 0))


def verdict(path, function):
    row = stall(path, function)
    return row["cause"], row["confidence"]


def at(address):
    return lambda step: {"rdi": address}


KB, MB = 1 << 10, 1 << 20


@pytest.mark.parametrize("size, expected", [
    (8 * KB, ("compact", "low")), (128 * KB, ("compact", "low")), (384 * KB, ("", "low")),
    (768 * KB, ("spread", "low")), (512 * MB, ("spread", "high"))])
def test_the_size_of_the_memory_decides(program, tmp_path, size, expected):
    scene = Scene(program)
    scene.run((100, "probe", lambda step: {"rdi": scene.anywhere(size)}))
    assert verdict(scene.save(tmp_path), "probe") == expected


@pytest.mark.parametrize("function, confidence", [("second", "low"), ("chase", "high")])
def test_a_compact_load_is_doubted_unless_it_is_a_chase(program, tmp_path, function, confidence):
    scene = Scene(program)
    scene.run((100, function, lambda step: {"rdi": scene.anywhere(8 * KB)}))
    assert verdict(scene.save(tmp_path), function) == ("compact", confidence)


def test_the_evidence_says_how_much_memory(program, tmp_path):
    scene = Scene(program)
    scene.run((100, "probe", lambda step: {"rdi": scene.anywhere(16 * MB)}), steps=3000)
    evidence = stall(scene.save(tmp_path), "probe")["evidence"]
    assert 12 <= int(re.search(r"over (\d+) MB", evidence)[1]) <= 20


def test_a_few_hot_lines_do_not_hide_the_misses(program, tmp_path):
    scene = Scene(program)
    scene.run((100, "probe", lambda step: {"rdi": scene.anywhere(512 * MB if step % 3 else KB)}))
    assert verdict(scene.save(tmp_path), "probe") == ("spread", "high")


def test_few_lines_on_many_pages_are_compact(program, tmp_path):
    scene = Scene(program).run((100, "probe", lambda step: {"rdi": HEAP + step * 37 % 128 * MB}))
    assert verdict(scene.save(tmp_path), "probe") == ("compact", "low")


def test_small_tables_of_many_threads_are_not_spread(program, tmp_path):
    scene = Scene(program)
    scene.run(*((200 + n, "probe", lambda step, n=n: {"rdi": scene.anywhere(32 * KB) + n * MB})
                for n in range(64)), steps=6)
    assert stall(scene.save(tmp_path), "probe")["cause"] != "spread"


def test_the_copies_of_forked_processes_count_once(program, tmp_path):
    recording = program.recording(WITH_REGISTERS)
    values = {"rip": program.at["probe_at"], "rdi": HEAP}
    for pid in range(200, 264):
        recording.fork(100, pid)
        recording.sample(values["rip"], pid=pid, registers=[values.get(name, 0) for name in NAMES])
    assert stall(recording.save(tmp_path / "perf.data"), "probe")["cause"] == "compact"


@pytest.mark.parametrize("function, registers", [
    ("hashed", lambda address: {"rdi": HEAP, "rsi": (address - HEAP) << 2 | 0xff}),
    ("chase", lambda address: {"rdi": address}), ("element", lambda address: {"rdi": address}),
    ("indexed", lambda address: {"rsi": address - HEAP})])
def test_an_overwritten_address_is_recovered(program, tmp_path, function, registers):
    scene = Scene(program)
    scene.run((100, function, lambda step: registers(scene.anywhere(512 * MB))))
    assert verdict(scene.save(tmp_path), function) == ("spread", "high")


@pytest.mark.parametrize("function, registers, steps, advice", [
    ("lost", {"rdi": HEAP}, 400, "do not show its address"),
    ("element", {"rdi": HEAP}, 400, "do not show its address"),
    ("indexed", {"rsi": 64}, 400, "do not show its address"),
    ("chase", {"rdi": HEAP}, 400, "do not show its address"),
    ("probe", {"rdi": HEAP}, 10, "a longer recording")])
def test_no_cause_comes_with_advice(program, tmp_path, function, registers, steps, advice):
    scene = Scene(program).run((100, function, lambda step: registers), steps=steps)
    row = stall(scene.save(tmp_path), function)
    assert not row["cause"] and advice in row["evidence"]


@pytest.mark.parametrize("values, has_company, cause", [
    (1 << 40, False, "spread"), (1 << 40, True, ""), (4096, False, ""), (None, False, "")])
def test_many_values_prove_many_addresses(program, tmp_path, values, has_company, cause):
    scene = Scene(program)
    scene.run((100, "indirect", lambda n: {"rax": scene.random.randrange(values) if values else n}),
              *[(101, "reckon", at(0))] * has_company, steps=2000)
    assert stall(scene.save(tmp_path), "indirect")["cause"] == cause


def test_a_line_that_was_just_loaded_is_no_miss(program, tmp_path):
    scene = Scene(program)
    scene.run((100, "twice", lambda step: {"rdi": scene.anywhere(512 * MB)}))
    assert verdict(scene.save(tmp_path), "twice") == ("", "low")


@pytest.mark.parametrize("direction", [1, -1])
def test_a_scan_is_sequential(program, tmp_path, direction):
    scene = Scene(program)
    scene.run((100, "scan", lambda step: {"rdi": HEAP + direction * (step % 100) * MB + step * 64}))
    assert verdict(scene.save(tmp_path), "scan") == ("sequential", "low")


@pytest.mark.parametrize("size, cause", [(8 * MB, ""), (2048 * MB, "spread")])
def test_steps_in_no_order_may_be_a_scan_that_outruns_the_samples(program, tmp_path, size, cause):
    scene = Scene(program)
    scene.run((100, "scan", lambda step: {"rdi": scene.anywhere(size)}))
    assert stall(scene.save(tmp_path), "scan")["cause"] == cause


@pytest.mark.parametrize("reader, is_false", [("probe", False), ("neighbour", True)])
def test_a_writer_makes_it_shared(program, tmp_path, reader, is_false):
    path = Scene(program).run((100, reader, at(HEAP)), (101, "store", at(HEAP))).save(tmp_path)
    row = stall(path, reader)
    assert (row["cause"], row["confidence"]) == ("shared", "high")
    assert "another thread writes, in store" in row["evidence"]
    assert ("false sharing" in row["evidence"]) == is_false
    assert ("False sharing takes 100%" in hotlock("report", path).stdout) == is_false
    assert "another thread reads" in stall(path, "store")["evidence"]


@pytest.mark.parametrize("other", [
    (101, "probe", at(HEAP)), (101, "store", at(HEAP + 64)), (100, "store", at(HEAP))])
def test_readers_other_lines_and_its_own_writes_do_not(program, tmp_path, other):
    path = Scene(program).run((100, "probe", at(HEAP)), other).save(tmp_path)
    assert verdict(path, "probe") == ("compact", "low")


@pytest.mark.parametrize("idle_seconds, cause", [(20, "compact"), (2000, "")])
def test_nor_does_a_writer_that_ran_before(program, tmp_path, idle_seconds, cause):
    """The longer the recording, the longer the slice in which one ends and the other starts."""
    scene = Scene(program).run((102, "reckon", at(0)), steps=1)
    scene.now += 10**8
    scene.run((101, "store", at(HEAP))).run((100, "probe", at(HEAP)))
    scene.now += idle_seconds * 10**9
    scene.run((102, "reckon", at(0)))
    assert stall(scene.save(tmp_path), "probe")["cause"] == cause


def test_nor_one_in_another_process(program, tmp_path):
    scene = Scene(program).run((100, "probe", at(HEAP)))
    scene.recording.load(program.binary, pid=300, time=START - 1)
    for step in range(100):
        values = {"rip": program.at["store_at"], "rdi": HEAP}
        scene.recording.sample(values["rip"], pid=300, time=START + step * 10**7,
                               registers=[values.get(name, 0) for name in NAMES])
    assert stall(scene.save(tmp_path), "probe")["cause"] == "compact"


@pytest.mark.parametrize("function, other, cause", [
    ("probe", "reckon", "shared"), ("update", "probe", "shared"), ("update", "reckon", ""),
    ("probe", None, "compact")])
def test_values_that_change_betray_a_writer(program, tmp_path, function, other, cause):
    def changing(step):
        return {"rdi": HEAP, "rax": 0x5ec2e7_0000 + step}

    threads = [(100, function, changing)] + ([(101, other, changing)] if other else [])
    path = Scene(program).run(*threads).save(tmp_path)
    assert verdict(path, function) == (cause, "low")


LOAD, HIT = 2, 2 << 5
L1, L3, RAM, HITM = 0x8 << 5, 0x40 << 5, 0x80 << 5, 0x10 << 19


@pytest.mark.parametrize("source, size, cause", [
    (L1, 512 * MB, "compact"), (RAM, 64, "spread"), (L3 | HITM, 512 * MB, "shared")])
def test_a_measured_level_overrules_the_addresses(program, tmp_path, source, size, cause):
    scene = Scene(program, Event("cpu/mem-loads/", code=(4, 0x1cd),
                                 fields=p.USUAL | p.ADDR | p.WEIGHT | p.DATA_SRC))
    for _ in range(100):
        scene.recording.sample(program.at["probe"], misc=p.USER | p.EXACT_IP, weight=50,
                               address=scene.anywhere(size), source=LOAD | HIT | source)
    assert verdict(scene.save(tmp_path), "probe") == (cause, "exact")


def contended(program, distance):
    scene = Scene(program)
    return scene.run((100, "count", at(HEAP)), (101, "count", at(HEAP + distance)),
                     (102, "reckon", at(0)),
                     (102, "probe", lambda step: {"rdi": scene.anywhere(512 * MB), "rax": step}))


def test_it_is_a_key_and_a_pack_gives_the_same(program, tmp_path):
    path = contended(program, 8).save(tmp_path)
    assert total(table("report", path, "--by", "cause"), "cause") == {
        "shared": 800, "spread": 400, "[no access]": 400}
    hotlock("pack", path, "-o", tmp_path / "run.hotlock")
    stalls = [[(row["stall"], row["confidence"], row["cause"], row["evidence"])
               for row in table("report", source, "--by", "stall", *jobs)]
              for source, jobs in ((path, ()), (path, ("-j", 1)), (tmp_path / "run.hotlock", ()))]
    assert stalls[0] == stalls[1] == stalls[2]


def test_a_diff_shows_padding_turn_shared_into_nothing(program, tmp_path):
    before, after = (contended(program, distance).save(tmp_path, f"{distance}.data")
                     for distance in (8, 64))
    assert re.search(r"gone.* shared|shared.*gone|vanished.*shared|shared.*vanished",
                     hotlock("diff", before, after, "--by", "cause").stdout)
    bare = program.recording(Event(period=PERIOD))
    bare.sample(program.at["count_at"], 800)
    done = hotlock("diff", before, bare.save(tmp_path / "bare.data"), "--by", "cause")
    assert "has no data addresses" in done.stderr


def test_a_constant_beside_a_counter_is_falsely_shared_in_every_format(program, tmp_path):
    scene = Scene(program)
    for label, steps in ("pin", 400), ("neighbour", 40):
        scene.now = START
        scene.run(*((tid, label, at(HEAP)) for tid in (100, 101)), steps=steps)
    path = scene.save(tmp_path)
    [row] = table("report", path, "--by", "cacheline")
    assert row["sharing"] == "false"
    for form in "text", "html", "json":
        done = hotlock("report", path, "--by", "cacheline", "--format", form)
        assert row["cacheline"] in done.stdout


def test_samples_after_a_page_fault_stay(program, tmp_path):
    def fresh(flags):
        return lambda step: {"rdi": HEAP + step * 4096, "flags": flags}

    scene = Scene(program).run((100, "fault", fresh(RESUME)), (100, "store", fresh(0)))
    row = stall(scene.save(tmp_path), "store")
    assert (row["blamed"], row["confidence"]) == ("800", "high")
    assert "50% follow a page fault" in row["evidence"]
    path = Scene(program).run((100, "fault", fresh(0)), (100, "store", fresh(0))).save(tmp_path)
    assert stall(path, "store")["blamed"] == "400"


def test_without_registers_the_shape_of_the_samples_suggests_faults(tmp_path):
    program = Program(tmp_path, {"fill": "nop; 1: add $4096,%rdi; on_at: mov %rax,(%rdi); "
                                         "after_at: cmp %rdi,%rsi; jne 1b; ret"}, "x86_64")
    for following, blamed in (90, "190"), (10, "10"):
        recording = program.recording(Event())
        recording.sample(program.at["on_at"], 100)
        recording.sample(program.at["after_at"], following)
        assert stall(recording.save(tmp_path / "perf.data"), "fill")["blamed"] == blamed


@pytest.mark.parametrize("cpu, kernel, is_trusted", [
    ("AuthenticAMD,25,17,1", "6.18.0", False), ("GenuineIntel,6,143,8", "6.8.0-31", False),
    ("GenuineIntel,6,85,7", "6.15.2", False), ("GenuineIntel,6,143,8", "6.15.2", True)])
def test_a_precise_samples_registers_may_be_too_late(program, tmp_path, cpu, kernel, is_trusted):
    recording = program.recording(Event("cycles:pp", fields=WITH_REGISTERS.fields, registers=MASK))
    recording.features |= {"cpuid": cpu, "release": kernel}
    values = {"rip": program.at["probe"], "rdi": HEAP}
    recording.sample(values["rip"], 50, misc=p.USER | p.EXACT_IP,
                     registers=[values.get(name, 0) for name in NAMES])
    done = hotlock("report", recording.save(tmp_path / "perf.data"), "--by", "cacheline",
                   "--format", "tsv")
    assert (f"{HEAP:x}" in done.stdout, "too late" in done.stderr) == (is_trusted, not is_trusted)


WIDE = "rax rcx rdx rbx rsi rdi r8 r9".split()
NARROW = dict(zip(WIDE, "eax ecx edx ebx esi edi r8d r9d".split()))
FORMS = [
    "mov %{a},%{b}", "add %{a},%{b}", "sub %{a},%{b}", "xor %{a},%{b}", "or %{a},%{b}",
    "and %{a},%{b}", "imul %{a},%{b}", "add ${big},%{b}", "xor ${big},%{b}", "or ${big},%{b}",
    "and ${big},%{b}", "imul ${big},%{a},%{b}", "shl ${small},%{b}", "shr ${small},%{b}",
    "sar ${small},%{b}", "rol ${small},%{b}", "shr %cl,%{b}", "lea {big}(%{A},%{B},4),%{b}",
    "movslq %{n},%{B}", "movzbl %bl,%{n}", "not %{b}", "mul %{a}",
    "xor %edx,%edx; div %r10", "xor %edx,%edx; div %r10d",
]


def random_code(rng):
    """It makes an address in rax, from registers that it mostly leaves alone."""
    lines = ["mov %rsi,%rax", "mov %rdi,%rdx"]
    for _ in range(rng.randint(1, 6)):
        wide = {"A": rng.choice(WIDE), "B": rng.choice(["rax", "rax", "rdx"])}
        is_narrow = rng.random() < 0.3
        names = {key.lower(): NARROW[name] if is_narrow else name for key, name in wide.items()}
        lines.append(rng.choice(FORMS).format(
            **wide, **names, n=NARROW[wide["B"]], small=rng.randint(1, 31),
            big=rng.randint(-2**31, 2**31 - 1) >> rng.choice([0, 24])))
    lines.append("xor %rdx,%rax; shl $20,%rax; shr $20,%rax; add %r11,%rax; mov $0,%edx")
    return "; ".join(lines)


def test_replay_agrees_with_the_processor(tmp_path):
    rng, kept = random.Random(7), [*WIDE, "r10", "r11"]
    bodies = [random_code(rng) for _ in range(300)]
    dump = "; ".join(f"mov %{name},(%rbp); add $8,%rbp" for name in kept)
    runs = "".join("; ".join(f"movabs ${rng.getrandbits(64) | 1},%{name}" for name in kept[:-1])
                   + f"; movabs ${HEAP},%r11; {body}; {dump}\n" for body in bodies)
    size = 8 * len(kept) * len(bodies)
    (tmp_path / "truth.s").write_text(
        f".lcomm out,{size}\n.globl _start\n_start: mov $out,%ebp\n{runs}"
        f"mov $1,%eax; mov $1,%edi; mov $out,%esi; mov ${size},%edx; syscall\n"
        "mov $60,%eax; xor %edi,%edi; syscall\n")
    run(need("gcc"), "-nostdlib", "-static", tmp_path / "truth.s", "-o", tmp_path / "truth")
    words = iter(int(word, 16) for word in
                 run("sh", "-c", f"{tmp_path}/truth | od -An -v -tx8").stdout.split())

    program = Program(tmp_path, {f"f{n}": f"{body}; mov (%rax),%rax; f{n}_at: ret"
                                 for n, body in enumerate(bodies)}, "x86_64")
    recording, truth = program.recording(WITH_REGISTERS), {}
    for n in range(len(bodies)):
        values = {name: next(words) for name in kept} | {"rip": program.at[f"f{n}_at"]}
        truth[f"f{n}"], values["rax"] = values["rax"], 0xbad
        recording.sample(values["rip"], registers=[values.get(name, 0) for name in NAMES])
    rows = table("report", recording.save(tmp_path / "perf.data"), "--by", "symbol,cacheline")
    found = {row["symbol"]: int(row["address"], 16) + int(row["offsets"]) for row in rows}
    assert found.items() <= truth.items()
    assert {name for name, body in zip(truth, bodies) if "not" not in body and "mul %" not in body
            and "div" not in body} <= found.keys()
