"""Binaries that change during or after a recording: the name is right, or there is none."""

import os
import re
import shutil
import time

import pytest

from support.binaries import BIAS, addresses, build, build_id, instructions, report
from support.perfdata import Recording
from support.server import build_server, hottest, in_namespaces
from support.tools import BUILD, hotlock, need, record, run

REQUEST = "echo | ./server >/dev/null"
SECOND = 10**9


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    return build_server(folder / "A"), build_server(folder / "B", worker="never_ran")


@pytest.fixture
def folder(tmp_path, builds, monkeypatch):
    """The current directory: A, B, and a copy of A called server. perf's cache starts empty."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HOME", str(tmp_path))
    for binary in builds:
        os.utime(shutil.copy(binary, "."), (0, time.time() - 3600))
    shutil.copy("A", "server")
    return tmp_path / "work"


def recorded(folder, script, *options):
    """Unlike record(), this lets perf fill its cache unless it is given -N."""
    data = folder.parent / "perf.data"
    run(need("perf"), "record", "-q", "--no-bpf-event", "-e", "cpu-clock:u", *options, "-o", data,
        "--", "sh", "-ec", script)
    return data


def afterwards(script):
    """Runs a script later than the clocks that date files could blur."""
    time.sleep(0.3)
    run("sh", "-ec", script)


def readings(data):
    """What a recording gives in place, through a pipe, as a later copy, and as a pack."""
    yield hottest(data)
    with data.open("rb") as stream:
        yield hottest("-", input=stream.read().decode("latin-1"), encoding="latin-1")
    yield hottest(shutil.copy(data, data.with_name("copy.data")))
    hotlock("pack", data, "-o", data.with_name("packed"))
    yield hottest(data.with_name("packed"))


@pytest.mark.parametrize("options, change", [
    (["-N"], "cp B new; mv new server"),
    ([], "cp B new; mv new server"),
    ([], "mv B server"),
    ([], "rm server; cp B server"),
    ([], "cp B server"),
    (["-N"], "cp -p B server"),
    (["-z"], "cp B server"),
    (["-N", "-k", "monotonic"], "cp B server"),
])
def test_changed_while_recording(folder, options, change):
    data = recorded(folder, f"{REQUEST}; sleep 0.1; {change}", *options)
    for name, messages in readings(data):
        assert name == "" and f"{folder}/server " in messages and "--binary" in messages
    assert not re.search(r"^server .*matches", hotlock("report", data).stdout, re.M)
    assert hottest(data, "--binary", folder / "A")[0] == "really_ran"


def test_replaced_while_recording_and_then_deleted(folder):
    data = recorded(folder, f"{REQUEST}; mv B server")
    afterwards("rm server")
    assert hottest(data)[0] == ""


def test_directory_swapped_while_recording(folder):
    run("sh", "-ec", "mkdir bin new; cp A bin/server; cp B new/server")
    data = recorded(folder, "echo | bin/server; sleep 0.1; mv bin old; mv new bin", "-N")
    assert hottest(data)[0] == ""
    assert hottest(data, "--binary", "A", "--binary", "old/server")[0] == "really_ran"


def test_build_ids_of_mappings_are_proof(folder):
    data = recorded(folder, f"{REQUEST}; mv B server", "-N", "--buildid-mmap")
    assert hottest(data)[0] == ""
    afterwards("cp A server")
    assert hottest(data)[0] == "really_ran"


@pytest.mark.parametrize("change", ["mv new server", "cp new server", "rm server; cp new server"])
def test_rebuilt_between_two_runs(folder, change):
    build_server(folder / "new", worker="ran_second")
    data = recorded(folder, f"{REQUEST}; sleep 0.1; {change}; sleep 0.1; {REQUEST}", "-N")
    script = run("perf", "script", "-i", data, "-F", "pid,ip,dso").stdout.splitlines()
    pids = [line.split()[0] for line in script if line.endswith("/server)")]
    for options, first in ([], ""), (["--binary", "A"], "really_ran"):
        assert hottest(data, "--pid", pids[0], *options)[0] == first
        assert hottest(data, "--pid", pids[-1], *options)[0] == "ran_second"


def test_replaced_file_that_perf_had_cached(folder):
    recorded(folder, REQUEST)
    assert hottest(recorded(folder, f"{REQUEST}; mv B server"))[0] == "really_ran"


@pytest.mark.parametrize("change", ["cp B server", "cp -p B server", "mv B server",
                                    "rm server; cp -p B server"])
@pytest.mark.parametrize("was_cached", [False, True])
def test_changed_after_a_recording_without_build_ids(folder, change, was_cached):
    if was_cached:
        recorded(folder, REQUEST)
    data = recorded(folder, REQUEST, "-z")
    afterwards(change)
    survives = was_cached and not change.startswith("cp")
    assert {name for name, _ in readings(data)} == {"really_ran" if survives else ""}


def test_overwritten_by_a_build_that_is_hardly_newer(folder):
    build_server(folder / "B2", worker="never_ran")
    data = recorded(folder, REQUEST, "-z")
    afterwards("cp -p B2 server")
    assert {name for name, _ in readings(data)} == {""}


@pytest.mark.parametrize("options, change", [
    (["-z"], "cp -p server backup; chmod 700 server"),
    (["-z"], "true"),
    (["-z"], "chmod 700 server"),
    (["-z"], "ln server link"),
    (["-z"], "perf buildid-cache --add server"),
    ([], "true"),
    ([], "chmod 700 server"),
    (["-N"], "cp -p A new; mv new server"),
    (["-N"], "mv A server"),
    (["-N"], "cp B server; cp A server"),
    (["-N"], "cp -p A server"),
    ([], "mv B server"),
])
def test_harmless_change_afterwards(folder, options, change):
    data = recorded(folder, REQUEST, *options)
    afterwards(change)
    assert {name for name, _ in readings(data)} == {"really_ran"}


@pytest.mark.parametrize("options", [[], ["-z"]])
@pytest.mark.parametrize("install", ["cp A server", "cp -p A server", "mv A server"])
def test_installed_just_before_it_runs(folder, options, install):
    run("sh", "-ec", f"cp B server; perf buildid-cache --add server; {install}")
    assert hottest(recorded(folder, REQUEST, *options))[0] == "really_ran"


def test_installed_while_recording_but_before_it_runs(folder):
    data = recorded(folder, f"rm server; cp -p A server; {REQUEST}")
    assert {name for name, _ in readings(data)} == {"really_ran"}


@pytest.mark.parametrize("options", ["-N", "-z"])
@pytest.mark.parametrize("before, during, name", [
    ("true", "true", "really_ran"), ("chmod 700 server", "true", "really_ran"),
    ("true", "cp B server", ""), ("true", "mv B server", "")])
def test_on_overlayfs(folder, options, before, during, name):
    script = f"""mkdir ../upper ../scratch ../merged
        mount -t overlay -o lowerdir=$PWD,upperdir=$PWD/../upper,workdir=$PWD/../scratch x ../merged
        cd ../merged; mount -t proc proc /proc; {before}
        perf record -q --no-bpf-event -e cpu-clock:u {options} -o ../perf.data -- \\
            sh -c '{REQUEST}; sleep 0.1; {during}'
        {BUILD}/tools/hotlock-report ../perf.data --by symbol --image server --format tsv"""
    assert run(*in_namespaces(script)).stdout.splitlines()[1].split("\t")[1] == name


def made_to_order(binary, samples, **fields):
    recording = Recording(**fields)
    recording.load(binary, BIAS, inode=binary.stat().st_ino)
    for address in samples:
        recording.sample(BIAS + address)
    return recording


@pytest.mark.parametrize("seconds, name", [(-5, "really_ran"), (5, ""), (50, "really_ran")])
def test_the_recordings_own_clock(folder, seconds, name):
    """It ran for 10 seconds, and the file was written so many seconds after its start."""
    server, hot = folder / "server", addresses("A")["really_ran"]
    recording = made_to_order(server, [hot], clock=(server.stat().st_mtime_ns - seconds * SECOND,
                                                    SECOND))
    recording.sample(BIAS + hot, time=11 * SECOND)
    assert hottest(recording.save(folder / "perf.data"))[0] == name


def test_later_inode_shows_on_any_machine(folder):
    recording = Recording(features={"host": "elsewhere"})
    for pid, inode, generation in (100, 7, 1), (101, 8, 1), (102, 8, 2):
        recording.load(folder / "server", BIAS, pid, inode=inode, generation=generation)
        recording.sample(BIAS + addresses("A")["really_ran"], pid - 99, pid=pid)
    assert report(recording.save(folder / "perf.data"))[0] == {"": 3, "really_ran": 3}


@pytest.mark.parametrize("with_id", [False, True])
def test_samples_must_fall_on_instructions(tmp_path, with_id):
    """On another machine nothing else shows that perf read the build id of a later build."""
    ran, later = build(tmp_path / "ran"), build(tmp_path / "program", "-O0")
    recording = Recording(features={"host": "elsewhere"})
    recording.mmap("/opt/program", BIAS, 0x2000, inode=7)
    if with_id:
        recording.build_ids.append(("/opt/program", bytes.fromhex(build_id(later))))
    for address in instructions(ran, "hot_function") + instructions(ran, "private_function"):
        recording.sample(BIAS + address)
    data = recording.save(tmp_path / "perf.data")
    names, messages = report(data, "--binary", later)
    assert set(names) == {""} and "where the samples fell" in messages
    assert set(report(data, "--binary", later, "--binary", ran)[0]) == {"hot_function",
                                                                        "private_function"}


def test_several_build_ids_for_one_path(folder):
    recording = made_to_order(folder / "server", [addresses("A")["really_ran"]])
    recording.build_ids.append((str(folder / "server"), bytes.fromhex(build_id("B"))))
    assert hottest(recording.save(folder / "perf.data"), "--symfs", folder)[0] == "really_ran"


def test_copied_to_another_machine(folder):
    data = record(folder / "perf.data", "sh", "-c", REQUEST, options=["-z"])
    root = folder / "root"
    os.renames("server", root / folder.relative_to("/") / "server")
    afterwards("cp B server")
    assert hottest(data, "--symfs", root)[0] == hottest(data, "--binary", "A")[0] == "really_ran"
