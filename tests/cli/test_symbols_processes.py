"""Code that is not where its path says: in a container, deleted, or moved to huge pages."""

import shutil

import pytest

from support.binaries import BIAS, addresses, build, instructions, report
from support.perfdata import Recording
from support.server import build_server, hottest, in_namespaces, serving
from support.tools import hotlock, record, run, table

HUGE = 2 << 20


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return build_server(tmp_path_factory.mktemp("server") / "server")


def contained(server, folder, prepare="true", mode=""):
    """The command for a server whose directory and /tmp are its own."""
    return in_namespaces(f"exec 3<{server}; mount -t tmpfs none /tmp; mkdir -p {folder}; "
                         f"mount -t tmpfs none {folder}; cd {folder}; cat <&3 >server; "
                         f"chmod +x server; {prepare}; exec ./server {mode}")


@pytest.mark.parametrize("options", [[], ["-z"], ["--buildid-mmap"]])
@pytest.mark.parametrize("host_has_another", [False, True])
def test_running_in_a_container(tmp_path, server, options, host_has_another):
    if host_has_another:
        build_server(tmp_path / "server", worker="never_ran")
    with serving(*contained(server, tmp_path)) as (_, attach):
        data = attach(tmp_path / "perf.data", *options)
        assert hottest(data)[0] == "really_ran"
    name, messages = hottest(data)
    assert name == "" and "--symfs" in messages
    assert hottest(data, "--binary", server)[0] == "really_ran"


def test_debug_file_in_a_container(tmp_path, server):
    split = ("objcopy --only-keep-debug server server.debug; "
             "objcopy -S --add-gnu-debuglink=server.debug server")
    with serving(*contained(server, tmp_path, split)) as (_, attach):
        assert hottest(attach(tmp_path / "perf.data"))[0] == "really_ran"


def test_container_that_ended_before_perf_read_the_hosts_file(tmp_path, server):
    build_server(tmp_path / "server", worker="never_ran")
    data = record(tmp_path / "perf.data", *contained(server, tmp_path), input="\n")
    name, messages = hottest(data, "--comm", "server")
    assert name == "" and "in a container" in messages


def test_generated_code_in_a_container(tmp_path, server):
    with serving(*contained(server, tmp_path, mode="jit")) as (pid, attach):
        data = attach(tmp_path / "perf.data")
        assert hottest(data)[0] == "generated_worker"
        (tmp_path / "root/tmp").mkdir(parents=True)
        shutil.copy(f"/proc/{pid}/root/tmp/perf-1.map", tmp_path / f"root/tmp/perf-{pid}.map")
    name, messages = hottest(data)
    assert name == "" and f"DIR/tmp/perf-{pid}.map" in messages
    assert hottest(data, "--symfs", tmp_path / "root")[0] == "generated_worker"


def test_upgraded_while_it_runs(tmp_path, server):
    with serving(shutil.copy(server, tmp_path)) as (_, attach):
        build_server(tmp_path / "server", worker="never_ran")
        data = attach(tmp_path / "perf.data")
        assert hottest(data)[0] == "really_ran"
    assert hottest(data)[0] == ""


def hottest_row(data, *options):
    row = table("report", data, "--by", "image,symbol", *options)[0]
    return row["image"], row["symbol"]


@pytest.mark.parametrize("options", [[], ["-d"], ["-z"]])
@pytest.mark.parametrize("part", ["all", "middle"])
def test_code_moved_while_recording(tmp_path, server, part, options):
    data = record(tmp_path / "perf.data", server, f"move-{part}", options=options, input="\n")
    assert "//anon" in run("perf", "script", "-i", data, "--show-mmap-events").stdout
    assert hottest_row(data) == ("server", "really_ran")


@pytest.mark.parametrize("part", ["head", "middle", "tail"])
def test_code_moved_before_perf_attached(tmp_path, server, part):
    with serving(server, f"move-{part}") as (_, attach):
        data = attach(tmp_path / "perf.data")
    assert hottest_row(data) == ("server", "really_ran")


@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_all_code_moved_before_perf_attached(tmp_path, linking):
    server = build_server(tmp_path / "server", linking)
    with serving(server, "move-all") as (_, attach):
        data = attach(tmp_path / "perf.data")
        assert hottest_row(data) == ("server", "really_ran")
        hotlock("pack", data, "-o", tmp_path / "pack")
    name, messages = hottest(data)
    assert name == "" and "huge pages" in messages and "--binary" in messages
    assert hottest_row(data, "--binary", server) == hottest_row(tmp_path / "pack") == (
        "server", "really_ran")


@pytest.mark.parametrize("path", ["//anon", "/anon_hugepage (deleted)", "/memfd:text (deleted)",
                                  "/dev/hugepages/libhugetlbfs.tmp.a1B2c3 (deleted)"])
def test_library_moved_to_huge_pages(tmp_path, path):
    library = build(tmp_path / "libmoved.so", "-shared", "-fPIC")
    code = instructions(library, "hot_function")

    def names(start, size, samples):
        recording = Recording()
        recording.mmap(str(library), BIAS, 0x2000)
        recording.sample(BIAS + addresses(library)["private_function"])
        recording.mmap(path, start, size)
        for address in samples:
            recording.sample(BIAS + address)
        return report(recording.save(tmp_path / "perf.data"))[0]

    assert names(BIAS, 0x2000, code) == {"private_function": 1, "hot_function": len(code)}
    # The library was unloaded, and other code was generated where it had been.
    astray = [address + 1 for address in code if address + 1 not in code]
    assert names(BIAS, 0x2000, astray) == {"private_function": 1, "": len(astray)}
    assert names(BIAS - HUGE, 2 * HUGE, code) == {"private_function": 1, "": len(code)}
