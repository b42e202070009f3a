"""Events as the commands show them, and the perf record lines that are suggested."""

import shlex

import pytest

from support.perfdata import Event, Recording
from support.tools import hotlock, need, record, run, table, total

NEHALEM, SKYLAKE, UNKNOWN = "GenuineIntel,6,26,5", "GenuineIntel,6,94,3", "GenuineIntel,6,250,0"


def recording(path, cpu_id, events, counts):
    data = Recording(events=events, features={"arch": "x86_64", "cpuid": cpu_id})
    data.comm("bench")
    for number, count in enumerate(counts):
        data.sample(0x1000, count=count, event=number)
    return data.save(path / "perf.data")


def raw(code, name=None):
    return Event(name or f"r{code:04x}", code=(4, code))


@pytest.mark.parametrize("cpu_id, event, name", [
    (NEHALEM, raw(0x01a2), "RESOURCE_STALLS:ANY"),
    (SKYLAKE, raw(0x20d1), "MEM_LOAD_RETIRED:L3_MISS"),
    (SKYLAKE, raw(0x20d1, "cpu/event=0xd1,umask=0x20/pp"), "MEM_LOAD_RETIRED:L3_MISS:pp"),
    (UNKNOWN, raw(0x20d1), "r20d1"),
])
def test_a_raw_event_is_named_and_still_answers_to_its_code(tmp_path, cpu_id, event, name):
    data = recording(tmp_path, cpu_id, [Event("cycles"), event], [5, 3])
    assert total(table("report", data, "--by", "comm"), "event") == {"cycles": 5, name: 3}
    for pattern in (name, event.name, f"r{event.code[1]:x}"):
        rows = table("report", data, "--by", "comm", "--event", pattern)
        assert total(rows, "event") == {name: 3}


def test_two_events_give_their_ratio(tmp_path):
    data = recording(tmp_path, SKYLAKE, [Event("cycles"), Event("instructions")], [100, 175])
    shown = hotlock("report", data, "--by", "comm").stdout
    assert "IPC" in shown and "1.75" in shown


def test_every_suggested_line_records(tmp_path):
    record(tmp_path / "trial.data", "true", options=["--no-bpf-event"])
    ways = table("report", "--suggest")
    assert [way["goal"] for way in ways] == ["stalls", "cache misses", "locks", "time asleep"]
    assert all(way["command"] or way["remark"] for way in ways)
    lines = [shlex.split(way["command"]) for way in ways if way["command"]]
    assert len(lines) >= 3
    for words in lines:
        assert words[-1] == "COMMAND"
        if words[0] == "hotlock-record":
            hotlock("record", *words[1:-1], "true", cwd=tmp_path)
        else:
            assert words[:2] == ["perf", "record"]
            run(need("perf"), "record", "-N", "--no-bpf-event", *words[2:-1], "true", cwd=tmp_path)


@pytest.mark.parametrize("setting", ["LIBPFM_FORCE_PMU=core", "LIBPFM_DISABLED_PMUS=nhm",
                                     "LIBPFM_ENCODE_INACTIVE=0", "LIBPFM_VERBOSE=1"])
def test_the_users_libpfm_settings_change_nothing(tmp_path, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("="))
    shown = hotlock("report", recording(tmp_path, NEHALEM, [raw(0x01a2)], [3]), "--by", "comm")
    assert "RESOURCE_STALLS:ANY" in shown.stdout and not shown.stderr
