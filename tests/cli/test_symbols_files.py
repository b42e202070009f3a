"""Finding the files that were recorded, and refusing all others."""

import http.server
import os
import resource
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.binaries import BIAS, SOURCE, addresses, build, build_id, recording_of, report
from support.perfdata import CALLCHAIN, USUAL, Event, Recording
from support.tools import hotlock, record, run, table

HOT, UNKNOWN = {"hot_function": 1}, {"": 1}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Two builds that have different names at one address."""
    folder = tmp_path_factory.mktemp("builds")
    return build(folder / "old"), build(folder / "new", "-Dhot_function=impostor")


@pytest.fixture
def binary(tmp_path, builds):
    (tmp_path / "bin").mkdir()
    return shutil.copy(builds[0], tmp_path / "bin" / "program")


def recorded(binary, **options):
    recording = recording_of(binary, [addresses(binary)["hot_function"]], **options)
    return recording.save(binary.parent.parent / "perf.data")


def place(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, target)


def test_another_build_is_refused(binary, builds):
    data = recorded(binary)
    assert report(data) == (HOT, "")
    shutil.copy(builds[1], binary)
    names, messages = report(data)
    assert names == UNKNOWN
    for fact in (str(binary), build_id(builds[0])[:12], build_id(builds[1])[:12], "--binary"):
        assert fact in messages
    assert report(data, "--binary", builds[1])[0] == UNKNOWN
    assert report(data, "--binary", builds[0]) == (HOT, "")


@pytest.mark.parametrize("entry", ["elf", ""], ids=["directory", "file"])
@pytest.mark.parametrize("variable, cache", [("HOME", ".debug"), ("PERF_BUILDID_DIR", "")])
def test_build_id_cache(tmp_path, binary, builds, entry, variable, cache):
    data, identity = recorded(binary), build_id(binary)
    copy = place(binary, tmp_path / cache / ".build-id" / identity[:2] / identity[2:] / entry)
    shutil.copy(builds[1], binary)
    names, messages = report(data, "--verbose", env={variable: str(tmp_path)})
    assert names == HOT
    assert f"program: symbols from {copy} (build id matches)" in messages


def test_symfs_with_a_debug_file_by_build_id(tmp_path, binary):
    data, identity, root = recorded(binary), build_id(binary), tmp_path / "root"
    place(binary, root / "usr/lib/debug/.build-id" / identity[:2] / f"{identity[2:]}.debug")
    run("strip", place(binary, root / binary.relative_to("/")))
    binary.unlink()
    assert report(data, "--symfs", root) == (HOT, "")


def test_no_build_id_is_a_warning_until_the_file_changes(binary, builds):
    data = recorded(binary, with_id=False)
    names, messages = report(data)
    assert names == HOT and "assumed unchanged" in messages and messages.count("\n") == 1
    shutil.copy(builds[1], binary)
    os.utime(binary, ns=(0, data.stat().st_mtime_ns + 1_000_000))
    names, messages = report(data)
    assert names == UNKNOWN and f"{binary} has changed" in messages
    assert report(data, "--binary", builds[0])[0] == HOT


@pytest.mark.parametrize("features, reason", [({"host": "elsewhere"}, "another's"),
                                              ({"arch": "aarch64"}, "another architecture")])
def test_foreign_recording_needs_a_build_id(binary, features, reason):
    names, messages = report(recorded(binary, with_id=False, **features))
    assert names == UNKNOWN and reason in messages
    assert report(recorded(binary, **features))[0] == HOT


@pytest.mark.parametrize("suffix, inode_change, size, reason", [
    ("", 0, 0x2000, None),
    ("", 1, 0x2000, "replaced"),
    (" (deleted)", 1, 0x2000, "replaced"),
    ("", 0, 0x200000, "smaller"),
])
def test_inode_and_size_are_evidence(tmp_path, binary, suffix, inode_change, size, reason):
    recording = Recording()
    recording.mmap(f"{binary}{suffix}", BIAS, size, inode=binary.stat().st_ino + inode_change)
    recording.sample(BIAS + addresses(binary)["hot_function"])
    names, messages = report(recording.save(tmp_path / "perf.data"))
    assert names == (UNKNOWN if reason else HOT)
    assert (reason or "assumed") in messages


@pytest.mark.parametrize("size, names", [(0x2000, HOT), (0x3000, UNKNOWN)])
def test_the_mapping_is_the_last_evidence(tmp_path, binary, size, names):
    recording = Recording(features={})
    recording.mmap(str(binary), BIAS, size)
    recording.sample(BIAS + addresses(binary)["hot_function"])
    assert report(recording.save(tmp_path / "perf.data"))[0] == names


def test_replaced_binary_is_found_in_the_cache_by_inode(tmp_path, binary, builds):
    recording = Recording()
    recording.mmap(str(binary), BIAS, 0x2000, inode=binary.stat().st_ino)
    recording.sample(BIAS + addresses(binary)["hot_function"])
    data, cached = recording.save(tmp_path / "perf.data"), tmp_path / binary.relative_to("/")
    place(builds[1], cached / build_id(builds[1]) / "elf")
    (cached / build_id(binary)).mkdir()
    binary.rename(cached / build_id(binary) / "elf")
    assert report(data, env={"PERF_BUILDID_DIR": str(tmp_path)})[0] == HOT


def test_deleted_binary_is_found_by_build_id(tmp_path, binary):
    recording = Recording()
    recording.mmap(f"{binary} (deleted)", BIAS, 0x2000, build_id=bytes.fromhex(build_id(binary)))
    recording.sample(BIAS + addresses(binary)["hot_function"])
    assert report(recording.save(tmp_path / "perf.data")) == (HOT, "")


def test_rebuild_just_after_a_compressed_recording(tmp_path, binary, builds):
    data = record(tmp_path / "perf.data", binary, 30_000_000, options=["-z"])
    assert report(data, "--image", "program")[0].most_common(1)[0][0] == "hot_function"
    shutil.copy(builds[1], binary)
    assert set(report(data, "--image", "program")[0]) == {""}


def test_many_missing_files_make_few_warnings(tmp_path):
    os.mkfifo(tmp_path / "lib0.so")
    recording = Recording()
    for n in range(80):
        recording.mmap(f"{tmp_path}/lib{n}.so", BIAS + (n << 12), 1 << 12)
        recording.sample(BIAS + (n << 12))
    data = recording.save(tmp_path / "perf.data")
    assert 1 < report(data)[1].count("\n") < 8
    messages = report(data, "--verbose")[1]
    assert all(f"lib{n}.so: " in messages for n in range(80))
    assert "lib0.so: not a regular file" in messages


def test_annotate_names_the_missing_file_with_most_samples(tmp_path):
    recording = Recording()
    for n, name in enumerate(["libx.so", "liby.so", "libz.so", "libw.so", "x.so"]):
        recording.mmap(f"{tmp_path}/{name}", BIAS + (n << 12), 1 << 12)
        recording.sample(BIAS + (n << 12), n + 1)
    done = hotlock("annotate", "-i", recording.save(tmp_path / "perf.data"), "walk", status=1)
    assert f"not all samples have names: {tmp_path}/x.so: " in done.stderr


def test_perf_map(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp/perf-100.map").write_text(
        f"{BIAS:x} 40 replaced\n0x{BIAS:x} 0x20 JS:*render app.js:12\n")
    recording = Recording()
    recording.mmap("//anon", BIAS, 0x1000)
    recording.sample(BIAS + 0x1f, 2)
    recording.sample(BIAS + 0x20)
    names, _ = report(recording.save(tmp_path / "perf.data"), "--symfs", tmp_path)
    assert names == {"JS:*render app.js:12": 2, "": 1}


def annotated(data, *options, **run_options):
    return hotlock("annotate", "-i", data, "hot_function", "--full", *options, **run_options)


def test_moved_and_edited_source(tmp_path):
    source = place(SOURCE, tmp_path / "old" / "main.c")
    data = recorded(build(tmp_path / "old" / "program", source=source))
    done = annotated(data)
    assert "the hot line" in done.stdout and "newer" not in done.stderr
    moved = place(source, tmp_path / "new" / "main.c")
    source.unlink()
    os.mkfifo(source)
    assert "the hot line" not in annotated(data).stdout
    done = annotated(data, "--source-map", f"{source.parent}={moved.parent}")
    assert "the hot line" in done.stdout and f"{moved} is newer than" in done.stderr


def test_split_dwarf_that_is_a_fifo_is_not_opened(tmp_path):
    (tmp_path / "bin").mkdir()
    data = recorded(build(tmp_path / "bin" / "program", "-gsplit-dwarf"))
    [part] = (tmp_path / "bin").glob("*.dwo")
    part.unlink()
    os.mkfifo(part)
    assert report(data, "--inline", key="stack", timeout=20)[0] == HOT


@pytest.fixture
def debuginfod():
    """A server on loopback, and the files or HTTP statuses that it serves, by URL path."""
    files = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = files.get(self.path.replace("%2F", "/"), 404)
            status, body = (body, b"") if isinstance(body, int) else (200, body)
            self.send_response(status)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", files
        server.shutdown()


def test_debuginfod(tmp_path, debuginfod):
    source = place(SOURCE, tmp_path / "bin" / "main.c")
    binary = build(tmp_path / "bin" / "program", source=source)
    data, prefix, (url, files) = recorded(binary), f"/buildid/{build_id(binary)}", debuginfod
    files[f"{prefix}/debuginfo"] = binary.read_bytes()
    run("strip", binary)
    files[f"{prefix}/executable"] = binary.read_bytes()
    files[f"{prefix}/source{source}"] = source.read_bytes()
    shutil.rmtree(tmp_path / "bin")
    env = {"DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}
    assert report(data, env=env)[0] == UNKNOWN
    done = annotated(data, env={**env, "DEBUGINFOD_URLS": url})
    assert "the hot line" in done.stdout and not done.stderr


@pytest.mark.parametrize("wanted", ["executable", "debuginfo"])
@pytest.mark.parametrize("answer, reason", [
    (500, "answered with an error"), (b"<html>Log in</html>", "sent another file"),
    (None, "Connection refused")], ids=["error", "rubbish", "down"])
def test_debuginfod_failure_is_told(tmp_path, binary, debuginfod, wanted, answer, reason):
    data, (url, files) = recorded(binary), debuginfod
    files[f"/buildid/{build_id(binary)}/{wanted}"] = answer
    run("rm" if wanted == "executable" else "strip", binary)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        names, messages = report(data, env={
            "DEBUGINFOD_URLS": url if answer else f"http://127.0.0.1:{deaf.getsockname()[1]}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"})
    assert "hot_function" not in names
    assert reason in messages and "DEBUGINFOD_" in messages


@pytest.mark.parametrize("tool, options", [("report", ["--by", "line"]), ("pack", [])])
def test_no_file_that_was_read_is_overwritten(tmp_path, builds, tool, options):
    source = place(SOURCE, tmp_path / "bin" / "main.c")
    binary = build(tmp_path / "bin" / "program", "-gsplit-dwarf", source=source)
    recording = recording_of(binary, [addresses(binary)["hot_function"]])
    recording.mmap("//anon", 2 * BIAS, 0x1000)
    recording.sample(2 * BIAS)
    data, debug = recording.save(tmp_path / "perf.data"), binary.with_name("program.debug")
    run("objcopy", "--only-keep-debug", binary, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", binary)
    unused, vmlinux = (place(builds[1], tmp_path / name) for name in ("unused", "vmlinux"))
    kallsyms, jit_map = tmp_path / "kallsyms", place(SOURCE, tmp_path / "tmp" / "perf-100.map")
    kallsyms.write_text("ffffffff81000000 T _text\n")
    only_packed = [source, *binary.parent.glob("*.dwo")] if tool == "pack" else []
    for target in binary, debug, unused, vmlinux, kallsyms, jit_map, *only_packed:
        before = target.read_bytes()
        done = hotlock(tool, data, *options, "--binary", unused, "--vmlinux", vmlinux, "--kallsyms",
                       kallsyms, "--symfs", tmp_path, "-o", target, status=1)
        assert "is an input" in done.stderr and target.read_bytes() == before


@pytest.mark.parametrize("command", [["truncate", "-s", 0], ["cp", "/bin/sh"]], ids=["cut", "cp"])
def test_binary_overwritten_while_hotlock_runs(tmp_path, binary, command):
    """hotlock opens a --binary first, and then waits for its input."""
    data, pipe = recorded(binary), tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(hotlock, "annotate", "-i", pipe, "--binary", binary, status=1)
        with pipe.open("wb") as stream:
            run(*command, binary)
            stream.write(data.read_bytes())
    assert f"{binary}: was overwritten while it was being read" in running.result().stderr


def test_more_files_than_descriptors(tmp_path, binary):
    recording, hot = Recording(), addresses(binary)["hot_function"]
    for pid in range(100, 160):
        recording.load(place(binary, tmp_path / f"copy{pid}"), BIAS, pid)
        recording.sample(BIAS + hot, pid=pid)
    names, _ = report(recording.save(tmp_path / "perf.data"),
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert names == {"hot_function": 60}


def test_opreport_details_annotate_with_a_binary_that_fits(tmp_path, builds):
    hot, text = addresses(builds[0])["hot_function"], tmp_path / "details.txt"
    text.write_text("vma      samples  %        symbol name\n"
                    f"{hot:08x} 7        100.000  hot_function\n"
                    f"  {hot:08x} 7        100.000\n")
    rows = table("annotate", "-i", text, "hot_function", "--binary", builds[0])
    assert len(rows) > 3 and rows[0]["file"].endswith("symbols.c")
    assert (int(rows[0]["address"], 16), rows[0]["samples"]) == (hot, "7")
    refused = annotated(text, "--binary", builds[1], status=None)
    assert "does not fit" in refused.stderr and "the hot line" not in refused.stdout


@pytest.mark.parametrize("option", ["--binary", "--symfs", "--vmlinux", "--kallsyms"])
def test_a_useless_file_is_an_error(binary, option):
    done = hotlock("report", recorded(binary), option, SOURCE, status=1)
    assert str(SOURCE) in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("exists, calls, warns", [
    (True, 500, False), (False, 1, False), (False, 500, True)])
def test_a_mere_caller_is_a_warning_only_if_it_matters(binary, builds, exists, calls, warns):
    hot, caller = addresses(binary)["hot_function"], 0x7f0000000000
    recording = Recording([Event(fields=USUAL | CALLCHAIN)])
    recording.load(binary, BIAS)
    recording.sample(BIAS + hot, 200)
    recording.mmap(str(builds[1] if exists else binary.with_name("libgone.so")), caller, 0x2000)
    recording.sample(BIAS + hot, calls, chain=[2**64 - 512, BIAS + hot, caller + 0x1100])
    data = recording.save(binary.with_name("perf.data"))
    messages = report(data, key="caller")[1]
    assert ("libgone.so" in messages) == warns and "assumed" not in messages
    assert ("libgone.so", "no build id to check")[exists] in report(data, "-v", key="caller")[1]
