"""hotlock-diff on recordings of two builds: matching, changed code, alignment and warnings."""

import re

import pytest

from support.perfdata import Event, Recording
from support.tools import PROGRAMS, compile_program, hotlock, need, run, table


class Build:
    def __init__(self, path, *flags):
        self.path = compile_program(path, PROGRAMS / "two_builds.c", "-fno-toplevel-reorder",
                                    "-no-pie", "-Wl,--build-id", *flags)
        self.code = {}
        for line in run(need("objdump"), "-d", "--no-show-raw-insn", path).stdout.splitlines():
            if start := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
                function = self.code[start[1]] = []
            elif instruction := re.fullmatch(r" +([0-9a-f]+):\t(.*)", line):
                function.append((int(instruction[1], 16), instruction[2]))

    def recording(self, binary=None, **settings):
        """A hundred samples at the start of each function."""
        recording = Recording(**settings)
        recording.load(binary or self.path)
        for name in ("steady", "reworked", "redirected", "fresh", "dropped"):
            if name in self.code:
                recording.sample(self.code[name][0][0], 100)
        return recording


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    directory = tmp_path_factory.mktemp("builds")
    return Build(directory / "server-old"), Build(directory / "server-new", "-DPATCHED")


def save(tmp_path, *recordings):
    return [recording.save(tmp_path / f"{name}.data") for name, recording in zip("ab", recordings)]


def test_rows_meet_by_name(builds, tmp_path):
    pair = save(tmp_path, *(build.recording() for build in builds))
    rows = table("diff", *pair, "--by", "comm,image,symbol")
    assert {(row["comm"], row["image"]) for row in rows} == {("server-old", "server-old")}
    assert {row["symbol"]: (row["change"], row["code"], row["presence"]) for row in rows} == {
        "steady": ("0", "moved", ""), "reworked": ("0", "changed", ""),
        "redirected": ("0", "changed", ""), "fresh": ("", "", "new"),
        "dropped": ("-100", "", "vanished")}
    assert hotlock("diff", *pair).stderr == ""
    renamed = table("diff", *pair, "--alias", "dropped=fresh")
    assert [row["symbol"] for row in renamed if row["code"] == "changed"] == ["reworked"]
    assert "both names" in hotlock("diff", *pair, "--image", "server-old", status=1).stderr


def test_addresses_meet_only_within_one_build(builds, tmp_path):
    recordings = []
    for build in builds:
        run(need("strip"), build.path, "-o", tmp_path / build.path.name)
        recordings.append(build.recording(tmp_path / build.path.name))
    old, new = save(tmp_path, *recordings)
    assert [row["symbol"] for row in table("diff", old, new)] == ["[unnamed in server-old]"]
    named = builds[1].recording().save(tmp_path / "named.data")
    assert "a lacks names that named has" in hotlock("diff", old, named).stderr
    assert hex(builds[0].code["steady"][0][0]) in [row["symbol"] for row in table("diff", old, old)]


def test_losing_a_callees_name_changes_no_code(builds, tmp_path):
    run(need("strip"), "-N", "dropped", builds[0].path, "-o", tmp_path / "stripped")
    recordings = [builds[0].recording(path) for path in (builds[0].path, tmp_path / "stripped")]
    recordings[1].build_ids.clear()
    rows = table("diff", *save(tmp_path, *recordings), "--symbol", "redirected")
    assert [row["code"] for row in rows] == ["same"]


@pytest.mark.parametrize("name", ["relocked", "rarely_relocked"])
def test_another_variable_is_other_code(builds, tmp_path, name):
    recordings = [build.recording() for build in builds]
    for build, recording in zip(builds, recordings):
        recording.sample(build.code[name][0][0], 100)
    rows = table("diff", *save(tmp_path, *recordings), "--symbol", name)
    assert [row["code"] for row in rows] == ["changed"]


def test_nothing_is_said_of_code_that_one_side_lacks(builds, tmp_path):
    (tmp_path / "old.folded").write_text("main;reworked 10\nmain;dropped 10\n")
    new = builds[1].recording().save(tmp_path / "new.data")
    assert {row["code"] for row in table("diff", tmp_path / "old.folded", new)} == {""}


def test_nanoseconds_per_transaction(builds, tmp_path):
    pair = save(tmp_path, *(build.recording() for build in builds))
    for path, count in zip(pair, (50, 200)):
        path.with_suffix(".txt").write_text(f"transactions: {count}\n")
    steady, = (row for row in table("diff", *pair) if row["symbol"] == "steady")
    assert (steady["base"], steady["value"], steady["unit"]) == ("2000", "500", "ns/txn")


def test_annotate_aligns_instructions(builds, tmp_path):
    old, new = (build.recording() for build in builds)
    code = builds[1].code["reworked"]
    divide = next(n for n, (_, text) in enumerate(code) if text.startswith("idiv"))
    new.sample(code[divide + 1][0], 400)
    pair = save(tmp_path, old, new)
    rows = table("diff", *pair, "--annotate", "reworked")
    hottest = max(rows, key=lambda row: float(row["value"]))
    assert (int(hottest["address"], 16), hottest["match"]) == (code[divide][0], "added")
    assert float(hottest["value"]) == 50
    assert rows[-1]["match"] == "same" and rows[-1]["base_instruction"].startswith("ret")
    assert {row["match"] for row in table("diff", *pair, "--annotate", "steady")} == {"same"}
    text = hotlock("diff", *pair, "--annotate", "reworked").stdout
    assert re.search(r"50.00% .* \+ .* idiv", text)
    assert "reworked" in hotlock("diff", *pair, "--annotate", "rework", status=1).stderr
    assert "--alias" in hotlock("diff", *pair, "--annotate", "fresh", status=1).stderr


def intruded(build):
    recording = build.recording()
    recording.comm("backup", pid=7, is_exec=True)
    recording.sample(0x1000, 200, pid=7)
    return recording


def lossy(build):
    recording = build.recording()
    recording.lost(100)
    return recording


@pytest.mark.parametrize("make, warning", [
    (lambda build: build.recording(events=[Event("cycles")]), "different events"),
    (lambda build: build.recording(events=[Event("cpu-clock:u")]), "user code only"),
    (lambda build: build.recording(events=[Event(period=5000)]), "different sampling rates"),
    (lambda build: build.recording(features={"host": "two"}), "different machines"),
    (lossy, "lost 20% of its samples"),
    (intruded, "the process backup has 33%"),
])
def test_unsound_comparisons_are_warned_of(builds, tmp_path, make, warning):
    pair = save(tmp_path, builds[0].recording(features={"host": "one"}), make(builds[1]))
    done = hotlock("diff", *pair)
    assert warning in done.stderr and "steady" in done.stdout


def test_precision_is_no_other_event(builds, tmp_path):
    pair = save(tmp_path, *(build.recording(events=[Event(name)])
                            for build, name in zip(builds, ("cycles", "cycles:ppp"))))
    assert "different" not in hotlock("diff", *pair).stderr
    assert {row["event"] for row in table("diff", *pair)} == {"cycles"}


def test_same_and_mixed_binaries(builds, tmp_path):
    old, new = save(tmp_path, *(build.recording() for build in builds))
    assert "same binary" in hotlock("diff", old, old).stderr
    assert {row["code"] for row in table("diff", old, old)} == {"same"}
    assert "x mixes builds" in hotlock("diff", f"x={old}", f"x={new}", new).stderr
