"""Recordings as other processors and newer versions of perf write them, made to order."""

import json
import re

import pytest

from support import perfdata as p
from support.assembly import START, Program
from support.perfdata import Event
from support.tools import hotlock, table, total

SECOND, MILLISECOND = 10**9, 10**6
MEMORY = p.USUAL | p.ADDR | p.WEIGHT | p.DATA_SRC
STACKS = p.USUAL | p.CALLCHAIN
K, U = p.CONTEXT_KERNEL, p.CONTEXT_USER

X86 = {
    "work": "mov (%rdi),%rdi; work_at: jmp work",
    "other": "mov (%rdi),%rdi; other_at: jmp other",
    "main": "call work; main_at: ret",
    "top": "call parent; top_at: ret",
    "parent": "call elder; call middle; call younger; parent_at: call *%rax; later_at: ret",
    "elder": "call baby; elder_at: call toy; ret",
    "middle": "call toy; ret",
    "toy": "ret",
    "younger": "nop; younger_at: ret",
    "baby": "nop; baby_at: ret",
    "pthread_spin_lock": "lock decl (%rdi); 1: pause; spin_at: cmpl $0,(%rdi); jle 1b; ret",
    **{f"minor{n}": "ret" for n in range(30)},
}
ARM = {"walk": "first_at: ldr x1,[x0]; second_at: ldr x2,[x3]; ret"}
POWER = {
    "outer": "bl main; outer_at: nop; blr",
    "main": "bl helper; earlier_at: nop; bl middle; main_at: nop; blr",
    "middle": "bl helper; stale_at: nop; within_at: nop; bl leaf; middle_at: nop; blr",
    "leaf": "nop; leaf_at: nop; blr",
    "helper": "bl outer; helper_at: nop; blr",
}


@pytest.fixture(scope="module")
def x86(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("x86"), X86, "x86_64")


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("arm"), ARM, "aarch64", "aarch64-linux-gnu-")


@pytest.fixture(scope="module")
def power(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("power"), POWER, "ppc64le", "powerpc64le-linux-gnu-",
                   ".abiversion 2\n")


@pytest.fixture
def save(tmp_path):
    return lambda recording, name="perf": recording.save(tmp_path / f"{name}.data")


def table_of(name, *arguments):
    tables = json.loads(hotlock("report", *arguments, "--format", "json").stdout)["tables"]
    return [row for each in tables if each["name"] == name for row in each["rows"]]


def line_with(word, text):
    return next(line for line in text.splitlines() if word in line).split()


def peak_of(state, text):
    return float(re.search(rf"^{state} +\S+ +([\d.]+)$", text, re.M)[1])


# Hybrid processors

ATOM, CORE = 0, 1


def hybrid(x86, names=("cpu_atom/cycles/P", "cpu_core/cycles/P")):
    """Each sample stands for a millisecond."""
    events = (Event(name, (0, pmu << 32), flags=p.BY_FREQUENCY)
              for name, pmu in zip(names, (10, 4)))
    return x86.recording(*events, pmus={10: "cpu_atom", 4: "cpu_core"})


def run_for(recording, ip, milliseconds, event=0, **fields):
    for _ in range(milliseconds):
        recording.now += MILLISECOND
        recording.sample(ip, event=event, **fields)


@pytest.mark.parametrize("busy", [ATOM, CORE])
@pytest.mark.parametrize("view", [(), ("--by", "symbol")])
def test_rows_are_of_both_kinds_of_core(x86, save, busy, view):
    recording = hybrid(x86)
    for n in range(30):
        run_for(recording, x86.at[f"minor{n}"], 4, 1 - busy)
    run_for(recording, x86.at["other_at"], 80, 1 - busy)
    run_for(recording, x86.at["other_at"], 370, busy)
    run_for(recording, x86.at["work_at"], 430, busy)
    text = hotlock("report", save(recording), *view).stdout
    assert text.index(" other") < text.index(" work") < text.index(" minor")
    assert line_with(" other", text)[:2] == ["45.00%", "450"]
    assert "all kinds of core" in text


def test_one_kind_of_core_can_be_chosen_and_machines_get_each(x86, save):
    recording = hybrid(x86)
    run_for(recording, x86.at["other_at"], 10, ATOM)
    run_for(recording, x86.at["work_at"], 90, CORE)
    path = save(recording)
    text = hotlock("report", path, "--by", "symbol", "-e", "cpu_atom/cycles/").stdout
    assert line_with(" other", text)[0] == "100.00%" and "all kinds of core" not in text
    assert list(total(table("report", path, "--by", "symbol"), "event").items()) == [
        ("cpu_core/cycles/P", 90), ("cpu_atom/cycles/P", 10)]


def test_twins_with_one_name_are_told_apart(x86, save):
    recording = hybrid(x86, ("cycles", "cycles"))
    run_for(recording, x86.at["other_at"], 10, ATOM)
    run_for(recording, x86.at["work_at"], 90, CORE)
    assert total(table("report", save(recording), "--by", "symbol"), "event") == {
        "cpu_core/cycles/": 90, "cpu_atom/cycles/": 10}


def test_events_of_unlike_scope_are_no_twins(x86, save):
    recording = hybrid(x86, ("cpu_atom/cycles/k", "cpu_core/cycles/u"))
    run_for(recording, x86.at["other_at"], 10, ATOM)
    run_for(recording, x86.at["work_at"], 90, CORE)
    text = hotlock("report", save(recording), "--by", "symbol").stdout
    assert line_with(" other", text)[0] == line_with(" work", text)[0] == "100.00%"


def test_locks_and_threads_count_both_kinds_of_core(x86, save):
    recording = hybrid(x86)
    for _ in range(100):
        run_for(recording, x86.at["spin_at"], 1, ATOM)
        run_for(recording, x86.at["spin_at"], 2, CORE)
        run_for(recording, x86.at["work_at"], 7, CORE)
    text = hotlock("report", save(recording)).stdout
    assert "Locks: 30.0% of all samples" in text
    seconds, share = line_with("%", text.split("Locks: ")[1].split("\n", 1)[1])[:2]
    assert (float(seconds), share) == (0.3, "30.00%")
    assert peak_of("running", text) == pytest.approx(0.7, abs=0.05)
    assert peak_of("on locks", text) == pytest.approx(0.3, abs=0.05)


def test_annotate_ranks_functions_over_both_kinds_of_core(x86, save):
    recording = hybrid(x86)
    run_for(recording, x86.at["other_at"], 5, CORE)
    run_for(recording, x86.at["work_at"], 3, CORE)
    run_for(recording, x86.at["work_at"], 90, ATOM)
    rows = table("annotate", "-i", save(recording), "--limit", 1)
    assert {row["symbol"] for row in rows} == {"work"}
    assert list(total(rows, "event").values()) == [90, 3]


def change_of(symbol, *arguments):
    done = hotlock("diff", *arguments, "--per", "second")
    words = line_with(symbol + " ", done.stdout)
    change = next(word for word in words if re.fullmatch(r"[-+][\d.]+%", word))
    return float(change[:-1]), words[words.index(change) + 1], done.stderr


def test_work_that_moves_to_other_cores_has_not_changed(x86, save):
    paths = []
    for name, on_atom in ("before", 0), ("after", 800):
        recording = hybrid(x86)
        run_for(recording, x86.at["work_at"], on_atom, ATOM)
        run_for(recording, x86.at["work_at"], 1000 - on_atom, CORE)
        paths.append(save(recording, name))
    assert change_of("work", *paths)[0] == 0
    assert change_of("work", *paths, "-e", "cpu_core/cycles/")[0] == -80


# Arm

def blamed_at(arm, path):
    rows = table("annotate", "-i", path, "walk")
    address = int(max(rows, key=lambda row: float(row["blamed"] or 0))["address"], 16)
    return next(label for label in ("first_at", "second_at") if arm.at[label] == address)


@pytest.mark.parametrize("event, blamed", [
    (Event("l1d-miss", (0, 0), MEMORY, period=0), "second_at"),
    (Event("memory", (0, 0), MEMORY), "second_at"),
    (Event("", (0, 0), MEMORY, period=0), "second_at"),
    (Event("cycles", fields=MEMORY), "first_at"),  # perf record -d -W
], ids=["miss", "memory", "unnamed", "cycles"])
def test_only_samples_of_spe_are_exact(arm, save, event, blamed):
    recording = arm.recording(event)
    recording.sample(arm.at["second_at"], 50, address=0x7000, weight=90)
    assert blamed_at(arm, save(recording)) == blamed


def test_samples_of_spe_are_not_time(arm, save):
    recording = arm.recording(Event("tlb-miss", (0, 0), MEMORY, period=0),
                              Event("cycles", fields=MEMORY, flags=p.BY_FREQUENCY))
    run_for(recording, arm.at["second_at"], 1000, 1)
    recording.sample(arm.at["second_at"], 5, period=1)
    assert peak_of("running", hotlock("report", save(recording)).stdout) == pytest.approx(1, 0.1)


def test_a_raw_trace_of_spe_is_refused_with_the_next_step(arm, save):
    recording = arm.recording(Event("arm_spe_0/load_filter=1/", (9, 0)))
    recording.add(71, recording.words([64, 0, 0, 0, 0]))
    recording.records.append(bytes(64))
    assert "perf inject --itrace=M" in hotlock("report", save(recording), status=1).stderr


@pytest.mark.parametrize("mask, tells_locks", [(1 << 30, False), ((1 << 33) - 1, True)])
def test_the_link_register_alone_tells_no_locks_apart(arm, save, mask, tells_locks):
    recording = arm.recording(Event("cycles", fields=STACKS | p.REGS_USER, registers=mask))
    recording.sample(arm.at["walk"], 5, registers=[0] * bin(mask).count("1"))
    assert ("which lock is which" not in hotlock("report", save(recording)).stdout) == tells_locks


LISTINGS = {"x86": ["mov    (%rdi),%rax", "mov    (%rsi),%rdx", "ret"],
            "arm": ["ldr    x1, [x0]", "ldr    x2, [x3]", "ret"]}


@pytest.mark.parametrize("machine, event, address", [
    ("x86", "cycles:ppp", "1004"), ("x86", "cycles", "1000"), ("x86", "cpu-clock:ppp", "1000"),
    ("arm", "l1d-miss", "1004"), ("arm", "cycles:ppp", "1000")])
def test_the_heading_of_a_listing_says_whether_it_is_exact(machine, event, address):
    text = (f" Percent |\tSource code & Disassembly of server for {event} (100 samples)\n"
            f"{'-' * 60}\n         :      0000000000001000 <walk>:\n")
    for n, instruction in enumerate(LISTINGS[machine]):
        text += f"  {100 * (n == 1):6.2f} :        {0x1000 + 4 * n:x}:       {instruction}\n"
    rows = table("annotate", "-i", "-", input=text)
    assert max(rows, key=lambda row: float(row["blamed_percent"] or 0))["address"] == address


# Precise samples, whose chains are from the later interrupt

@pytest.mark.parametrize("sampled, chain, stack", [
    ("younger", [U, "younger_at", "parent_at", "top_at"], "younger"),
    ("elder", [U, "later_at", "top_at"], "elder"),
    ("elder", [U, "younger_at", "parent_at", "top_at"], "elder"),
    ("elder", [U, "younger_at", "top_at"], "elder"),
    ("other", [U, "younger_at", "parent_at", "top_at"], "other"),
    ("baby", [U, "later_at", "top_at"], "elder;baby"),
    ("toy", [U, "later_at", "top_at"], "[unknown];toy"),
    ("parent", [U, "baby_at", "elder_at", "parent_at", "top_at"], ""),
    ("parent", [U, "younger_at", "top_at"], ""),
    ("younger", [K, 2**64 - 2**20, U, "younger_at", "parent_at", "top_at"], "younger"),
], ids=["in time", "returned", "in a sibling", "in a frameless sibling", "called indirectly",
        "returned twice", "by either of two", "in a callee",
        "in a frameless callee", "in the kernel"])
def test_a_late_chain_is_taken_back_to_its_sample(x86, save, sampled, chain, stack):
    recording = x86.recording(Event("cycles:P", fields=STACKS))
    recording.sample(x86.at[sampled], 3, misc=p.USER | p.EXACT_IP,
                     chain=[x86.at.get(link, link) for link in chain])
    path, frames = save(recording), ["top", "parent", *filter(None, stack.split(";"))]
    assert total(table("report", path, "--by", "stack"), "stack") == {";".join(frames): 3}
    assert total(table("report", path, "--by", "caller"), "caller") == {frames[-2]: 3}


# POWER

KERNEL_TEXT = 0xC000000000000000
KERNEL_NAMES = ["_text", "pick", "schedule", "futex_wait", "_etext"]


def power_recording(power, *chains):
    recording = power.recording(Event("cycles", fields=STACKS))
    recording.mmap("[kernel.kallsyms]_text", KERNEL_TEXT, 0x4000, KERNEL_TEXT, pid=-1)
    at = power.at | {name: KERNEL_TEXT + 0x1000 * n + 8 for n, name in enumerate(KERNEL_NAMES)}
    for chain in chains:
        words = [at.get(link, link) for link in chain]
        recording.sample(words[1], chain=words, misc=p.KERNEL if words[0] == K else p.USER)
    kallsyms = power.folder / "kallsyms"
    kallsyms.write_text("".join(f"{at[name] - 8:x} T {name}\n" for name in KERNEL_NAMES))
    return recording, ("--kallsyms", kallsyms)


@pytest.mark.parametrize("chain, stack", [
    ([U, "leaf_at", "middle_at", "main_at", "outer_at", 0], "middle;leaf"),
    ([U, "within_at", "main_at", "main_at", "outer_at"], "middle"),
    ([U, "within_at", "stale_at", "main_at", "outer_at"], "middle"),
    ([U, "within_at", 77, "main_at", "outer_at"], "middle"),
    ([U, "within_at", "main_at", 0, "outer_at"], "middle"),
    ([U, "within_at", "main_at", 0x7FFF0000, "outer_at"], "middle"),
    ([U, "within_at", "main_at", "earlier_at", "outer_at"], "middle"),
    ([U, "within_at", "main_at", "helper_at", "outer_at"], "middle"),
    ([K, "pick", 0, "schedule", "futex_wait", 0, U, "leaf_at", "middle_at", "main_at", "outer_at"],
     "middle;leaf;futex_wait;schedule;pick"),
    ([K, "pick", "schedule", 0, "futex_wait", K, "within_at",
      U, "within_at", "stale_at", "main_at", "outer_at"], "middle;futex_wait;schedule;pick"),
], ids=["leaf", "saved", "stale", "scratch", "empty slot", "data in slot", "earlier call in slot",
        "other code in slot", "zeroed register", "zeroed slot"])
def test_the_link_register_and_its_slot(power, save, chain, stack):
    recording, options = power_recording(power, chain)
    rows = table("report", save(recording), "--by", "stack", *options)
    assert total(rows, "stack") == {f"outer;main;{stack}": 1}


def test_callers_on_power_need_no_whole_stacks(power, save):
    chains = [[K, "pick", 0, 0, caller] for caller in ("schedule", "futex_wait")]
    recording, options = power_recording(power, *chains * 100)
    rows = table("report", save(recording), "--by", "caller", *options)
    assert total(rows, "caller") == {"schedule": 100, "futex_wait": 100}


# perf record --off-cpu

NO_TIME = 0xFFFFFFFF << 32


def with_sleeps(x86, fields):
    """Two seconds on the CPU, the first in work and the second in other."""
    recording = x86.recording(Event(period=MILLISECOND),
                              Event("offcpu-time", (1, 10), p.USUAL | fields, period=1))
    run_for(recording, x86.at["work_at"], 1000)
    run_for(recording, x86.at["other_at"], 1000)
    return recording


def add_sleep(x86, recording, length, time=NO_TIME, tid=101):
    chain = [U, x86.at["work_at"], x86.at["main_at"]]
    if recording.events[1].fields & p.RAW:
        raw = recording.pack("II", 100, tid) + recording.words([length, len(chain), *chain, 0])
        recording.sample(0xFFFFFFFF81000000, event=1, pid=7, time=time, misc=p.KERNEL,
                         raw=raw + bytes(4))
    else:
        recording.sample(chain[1], event=1, tid=tid, time=time, period=length, chain=chain)


@pytest.mark.parametrize("fields", [p.CALLCHAIN, p.RAW], ids=["fields", "raw"])
def test_sums_of_sleeps_have_no_time(x86, save, fields):
    recording = with_sleeps(x86, fields)
    add_sleep(x86, recording, 3 * SECOND)
    path = save(recording)
    row, = table("report", path, "-e", "offcpu-time", "--by", "tid,stack")
    assert (row["tid"], row["stack"], int(row["period"])) == ("101", "main;work", 3 * SECOND)
    done = hotlock("report", path)
    assert ", 2.0 s," in done.stdout and "spread evenly" in done.stderr
    assert not table_of("episodes", path)
    slices = total(table("report", path, "-e", "offcpu-time", "--by", "time"), "time", "period")
    assert sum(slices.values()) == 3 * SECOND and max(slices.values()) < SECOND / 10
    for window in "60%,100%", "60%,":
        assert set(total(table("report", path, "--by", "symbol", "--time", window), "symbol")) == {
            "other"}
        assert "leaves them out" in hotlock("report", path, "--time", window).stderr


def test_a_long_sleep_ends_at_its_sample(x86, save):
    recording = with_sleeps(x86, p.RAW)
    add_sleep(x86, recording, SECOND, START + 3 * SECOND // 2)
    rows = table("report", save(recording), "-e", "offcpu-time", "--by", "tid", "--time", "0s,1s")
    assert int(rows[0]["period"]) == pytest.approx(SECOND / 2, rel=0.01)


def test_a_sleep_with_too_little_raw_data_is_damage(x86, save):
    recording = with_sleeps(x86, p.RAW)
    recording.sample(0, event=1, time=NO_TIME, raw=recording.words([1, 1, 99]) + bytes(4))
    assert "skipped 1 sample" in hotlock("report", save(recording)).stderr


# Throttling

def throttled(x86, event, stopped, threads=1):
    """A second of work, of which the last `stopped` milliseconds of every ten are in no sample."""
    recording = x86.recording(event)
    for tick in range(100):
        for thread in range(threads):
            recording.now = START + tick * 10 * MILLISECOND
            run_for(recording, x86.at["work_at"], 10 - stopped, period=MILLISECOND)
            if stopped:
                recording.throttle(recording.now, stopped * MILLISECOND, stream=thread)
    return recording


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("event", [Event(), Event("cycles"), Event("cycles", flags=p.BY_FREQUENCY)],
                         ids=["clock", "period", "frequency"])
def test_throttled_time_is_told(x86, save, event, threads):
    path = save(throttled(x86, event, 4, threads))
    warning = hotlock("report", path).stderr
    assert f"for up to {0.4 * threads:.3f} s, about 40% of its time" in warning
    assert f"up to {0.2 * threads:.3f} s" in hotlock("report", path, "--time", "0s,0.5s").stderr


def test_a_thread_that_sleeps_while_throttled_loses_only_a_tick(x86, save):
    recording = x86.recording(Event(period=MILLISECOND))
    run_for(recording, x86.at["work_at"], 2000)
    recording.throttle(recording.now, 60 * SECOND)
    path = save(recording)
    assert "throttled" not in hotlock("report", path).stderr
    assert "up to 0.010 s" in hotlock("report", path, "--verbose").stderr


@pytest.mark.parametrize("is_packed", [False, True])
def test_throttling_is_no_improvement(x86, save, tmp_path, is_packed):
    before, after = (save(throttled(x86, Event("cycles"), stopped), f"stopped{stopped}")
                     for stopped in (0, 5))
    if is_packed:
        hotlock("pack", after, "-o", tmp_path / "after.pack")
        after = tmp_path / "after.pack"
    change, interval, warnings = change_of("work", before, after)
    assert abs(change) < 3 and int(interval.split("..")[0]) < -50
    assert "lacks about 50% of its cycles" in warnings
