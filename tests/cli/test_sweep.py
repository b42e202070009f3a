"""hotlock-sweep: the order of runs, the directory, failures, and resuming."""

import configparser
import os
import pty
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from support.tools import BUILD, ROOT, hotlock, need, record, run, table

pytestmark = pytest.mark.alone

SWEEP = BUILD / "tools" / "hotlock-sweep"
LOCKBENCH = BUILD / "samples" / "lockbench" / "lockbench-base"
CLOCK = ("--perf-options", "-N -B --no-bpf-event -e cpu-clock")
HOOKS = ("-s", "echo setup >>log", "-p", "echo prepare >>log", "-C", "echo conclude >>log",
         "-c", "echo cleanup >>log")
# While the file "block" exists, the third run stops half-way, with a child in another session.
BLOCKING = ("echo first half; echo run >>log;"
            "if [ -e block ] && [ $(grep -c run log) = 3 ]; then"
            " setsid sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 60' & wait; fi;"
            "echo second half")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def perf(tmp_path_factory):
    """Options to record with a perf that is tried once here, and not again by each sweep."""
    folder = tmp_path_factory.mktemp("trial")
    trial = record(folder / "perf.data", "true", options=["-B"])
    (folder / "perf").write_text(f"""#!/bin/sh
        for word; do [ "$last" = -o ] && output=$word; last=$word; done
        [ "$last" = true ] && exec cp {trial} "$output"
        exec {need("perf")} "$@"
    """)
    (folder / "perf").chmod(0o755)
    return ("--perf", str(folder / "perf"), *CLOCK)


@pytest.fixture
def start():
    """Start programs in the background, and end those that a failed test leaves."""
    started = []

    def start(*command, **options):
        started.append(subprocess.Popen(command, start_new_session=True, text=True,
                                        **{"stderr": subprocess.PIPE, **options}))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def sweep(*arguments, **options):
    return hotlock("sweep", "--no-record", *arguments, **options)


def lines(name="log"):
    return Path(name).read_text().splitlines()


def files(pattern="run-*"):
    return sorted(str(path.relative_to("sweep")) for path in Path("sweep").rglob(pattern)
                  if ".partial" not in path.parts)


def description():
    parser = configparser.ConfigParser(interpolation=None)
    parser.read("sweep/sweep.ini")
    return parser


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def start_blocked(start, arguments):
    Path("block").touch()
    process = start(SWEEP, *arguments)
    wait_until(Path("pid").exists)
    return process, int(lines("pid")[0])


def sampled(recording, field):
    return set(run(need("perf"), "script", "-i", recording, "-F", field).stdout.split())


def test_the_directory():
    done = sweep("-r", 2, "-L", "clients", "8,1", "-L", "mode", r"a/b\,é;", "-n", "z z", "-n", "a",
                 "echo '{variant} {clients} {mode} {other}'; echo ${clients}error >&2")
    assert files() == [f"{variant}/clients={clients},mode=a%2Fb%2C%C3%A9%3B/run-0{number}.txt"
                       for variant in ("a", "z%20z") for clients in (1, 8) for number in (1, 2)]
    assert lines(f"sweep/{files()[-1]}") == ["z z 8 a/b,é; {other}", "error"]
    ini = description()
    assert [ini["sweep"][key] for key in ("version", "variants", "parameters", "runs")] == [
        "1", "z z;a;", "clients;mode;", "2"]
    assert dict(ini["parameters"]) == {"clients": "8;1;", "mode": r"a/b,é\;;"}
    assert not Path("sweep/.partial").exists()
    assert "[8/8]" in done.stderr and " left" in done.stderr and "\033" not in done.stderr


@pytest.mark.parametrize("arguments, outputs", [
    (["-n", "x", "echo 1", "-n", "y", "echo 2"], {"x": "1", "y": "2"}),
    (["-L", "b", "1,2", "-n", "v{b}", "echo {b}"], {"v1": "1", "v2": "2"}),
    (["-L", "variant", "x,y", "echo {variant}"], {"x": "x", "y": "y"}),
    (["/bin/echo 1", "printf 2"], {"echo": "1", "printf": "2"}),
    (["echo 1", "echo 2"], {"command1": "1", "command2": "2"}),
    (["-N", "echo '$0  ;'"], {"echo": "$0  ;"}),
    (["-S", "bash -u", "echo ${BASH_VERSION:+bash}"], {"echo": "bash"}),
    (["-n", "x", "-p", "echo 1 >n", "-n", "y", "-p", "echo 2 >n", "cat n"], {"x": "1", "y": "2"}),
])
def test_ways_to_give_variants(arguments, outputs):
    sweep("-r", 1, *arguments)
    assert {name: lines(f"sweep/{name}") for name in files()} == {
        f"{variant}/run-01.txt": [output] for variant, output in outputs.items()}


def test_rounds_are_complete_and_shuffled_by_the_seed():
    def order(seed, name):
        sweep("-o", name, "--seed", seed, "-r", 6, "-L", "variant", "a,b,c", "-L", "n", "1,2",
              f"echo {{n}}{{variant}} >>{name}.log")
        return lines(f"{name}.log")

    with ThreadPoolExecutor() as pool:
        first, same, other = pool.map(order, (1, 1, 2), ("first", "same", "other"))
    rounds = [first[i:i + 6] for i in range(0, 36, 6)]
    assert all(sorted(runs) == ["1a", "1b", "1c", "2a", "2b", "2c"] for runs in rounds)
    assert all(len({name[0] for name in runs[:3]}) == 1 for runs in rounds)
    assert {name[1] for name in first[::3]} == set("abc")
    assert {runs[0][0] for runs in rounds} == set("12")
    assert same == first != other


def test_the_steps_around_runs():
    sweep(*HOOKS, "-w", 1, "-r", 2, "echo run >>log")
    assert lines() == ["setup", *["prepare", "run", "conclude"] * 3, "cleanup"]
    assert len(files()) == 2


def test_two_setups_are_never_in_force_together():
    sweep("-r", 5, "-n", "a", "-n", "b", "-s", "mkdir up && touch up/{variant}",
          "-c", "rm up/{variant} && rmdir up", "ls up")
    assert [lines(f"sweep/{name}") for name in files()] == [["a"]] * 5 + [["b"]] * 5
    assert not Path("up").exists()


def test_a_failed_run_is_noted_and_tried_again_on_resuming():
    arguments = ("-r", 2, "-n", "good", "echo run >>log", "-n", "bad", "echo oops; test -e fixed")
    assert "2 of 4 runs failed" in sweep(*arguments, status=1).stderr
    assert files() == ["bad/run-01.failed", "bad/run-02.failed", "good/run-01.txt",
                       "good/run-02.txt"]
    assert lines("sweep/bad/run-01.failed") == ["the command ended with status 1", "", "oops"]
    Path("fixed").touch()
    sweep(*arguments)
    assert files() == files("*.txt") and len(files()) == 4
    assert lines() == ["run"] * 2


@pytest.mark.parametrize("option, steps", [
    ("--setup", ["cleanup"]), ("--prepare", ["conclude", "cleanup"])])
def test_clean_up_follows_a_failed_start(option, steps):
    sweep("-r", 1, option, "echo why; exit 7", *HOOKS[4:], "-n", "a", "echo run >>log", status=1)
    assert lines() == steps
    assert lines("sweep/a/run-01.failed") == [f"{option} ended with status 7", "", "why"]


def test_a_failed_clean_up_is_reported_and_loses_no_run():
    done = sweep("-r", 2, "-C", "echo stuck; false", "true", status=1)
    assert "--conclude ended with status 1: stuck" in done.stderr
    assert len(files("*.txt")) == 2


def test_ignoring_failure_does_not_cover_a_timeout():
    sweep("-r", 1, "-i", "--timeout", 1, "exit 3", "sleep 60", status=1)
    assert files() == ["exit/run-01.txt", "sleep/run-01.failed"]
    assert "--timeout" in lines("sweep/sleep/run-01.failed")[0]


@pytest.mark.parametrize("number, records", [
    (signal.SIGINT, False), (signal.SIGTERM, False), (signal.SIGKILL, False),
    (signal.SIGINT, True), (signal.SIGKILL, True)])
def test_a_stopped_sweep_resumes(start, number, records, request):
    recording = request.getfixturevalue("perf") if records else ["--no-record"]
    arguments = (*recording, *HOOKS, "-r", "4", "-n", "a", BLOCKING)
    process, child = start_blocked(start, arguments)
    os.killpg(process.pid, number)
    process.wait()
    wait_until(lambda: not is_running(child))
    assert files("*.txt") == ["a/run-01.txt", "a/run-02.txt"] and not files("run-03*")
    if number == signal.SIGKILL:
        assert lines()[-1] == "run"
    else:
        assert process.returncode == 1 and lines()[-2:] == ["conclude", "cleanup"]

    assert "2 of 4 runs are finished" in hotlock("sweep", *arguments).stderr
    one = ["prepare", "run", "conclude"]
    assert lines() == ["setup", *one * 3, "cleanup", "setup", *one * 2, "cleanup"]
    assert [lines(f"sweep/{name}") for name in files("*.txt")] == [
        ["first half", "second half"]] * 4
    assert len(files("*.data")) == 4 * records and not Path("sweep/.partial").exists()


def test_only_a_second_interruption_skips_the_clean_up_which_stays_owed(start):
    arguments = ("--no-record", "-r", "1", "true", "-c",
                 "echo $$ >pid.new; mv pid.new pid; test -e block && sleep 60; echo done >>log")
    process, cleaner = start_blocked(start, arguments)
    process.send_signal(signal.SIGINT)
    time.sleep(0.7)
    assert is_running(cleaner)
    wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    assert process.returncode == 1 and not Path("log").exists()
    Path("block").unlink()
    hotlock("sweep", *arguments)
    assert lines() == ["done"]


def test_two_sweeps_lock_each_other_out(start):
    arguments = ("--no-record", BLOCKING)
    process, _ = start_blocked(start, arguments)
    assert f"process {process.pid}" in hotlock("sweep", *arguments, status=1).stderr
    assert lines() == ["run"] * 3


def test_more_runs_are_added_but_another_command_is_refused():
    base = ("-L", "n", "1", "-n", "a", "echo run >>log")
    sweep("-r", 1, *base)
    sweep("-r", 3, *base)
    sweep("-r", 2, *base)
    before = Path("sweep/sweep.ini").read_text()
    for other in [(*base[:-1], "true"), ("-L", "n", "1,2", *base[3:]), (*base, "-n", "b"),
                  (*base, "-p", "true"), base[3:], (*base, "-w", 1)]:
        assert "different sweep" in sweep(*other, status=1).stderr
    assert lines() == ["run"] * 3 and description()["sweep"]["runs"] == "3"
    assert Path("sweep/sweep.ini").read_text() == before
    Path("sweep/sweep.ini").write_text(before.replace("version=1", "version=2"))
    assert "version 2" in sweep(*base, status=1).stderr


def test_a_directory_with_other_files_is_left_alone():
    Path("notes").touch()
    assert "not a sweep" in sweep("-o", ".", "true", status=1).stderr
    assert os.listdir() == ["notes"]


@pytest.mark.parametrize("arguments", [
    [], ["--bogus", "true"], ["true", "-r"], ["-r", "0", "true"], ["true", "-L", "n"],
    ["-L", "n", "1,1", "true"], ["-L", "a=b", "1", "true"], ["-n", "..", "true"],
    ["-n", "sweep.ini", "true"], ["-n", "x" * 300, "true"], ["-n", "a", "true", "false"],
    ["-n", "a", "-n", "a", "true"], ["-p", "a", "-p", "b", "true"], ["-N", "'open"],
    ["--pid", "1", "true"], ["--pack", "true"]])
def test_wrong_usage(arguments):
    assert sweep(*arguments, status=2).stderr.count("\n") == 1
    assert not os.listdir()


def test_a_terminal_gets_a_bar(start):
    ours, theirs = pty.openpty()
    start(SWEEP, "--no-record", "-r", "2", "sleep 0.1", stderr=theirs,
          env={**os.environ, "TERM": "xterm"}).wait()
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while more := terminal.read(4096):
            shown += more
    assert b"[##########..........] 1/2, about" in shown


def test_the_command_is_recorded_with_its_own_output_and_status(perf):
    hotlock("sweep", *CLOCK, "-r", 1, "-n", "good", f"{LOCKBENCH} -s 1 -t 20000", "-n", "bad",
            "exit 5", status=1)
    assert files() == ["bad/run-01.failed", "good/run-01.data", "good/run-01.txt"]
    assert lines("sweep/bad/run-01.failed")[0] == "the command ended with status 5"
    assert lines("sweep/good/run-01.txt")[-1].startswith("tps = ")
    assert "lockbench-base" in sampled("sweep/good/run-01.data", "comm")


@pytest.mark.parametrize("option", ["--pid", "--pid-file", "--pid-command"])
def test_a_server_is_recorded_with_children_old_and_new(perf, start, option):
    """Each child works once the command writes to its pipe, and the second is born only then."""
    Path("work").write_text("echo $$ >>workers; read go <$1; i=0\n"
                            "while [ $i -lt 20000 ]; do i=$((i + 1)); done")
    for name in ("old", "new", "done"):
        os.mkfifo(name)
    server = start("sh", "-c", "sh work old; sh work new; echo >done; sleep 60")
    wait_until(Path("workers").exists)
    Path("pidfile").write_text(f"{server.pid}\n/data\n5432\n")
    value = {"--pid": server.pid, "--pid-file": "pidfile", "--pid-command": "head -1 pidfile"}
    hotlock("sweep", *perf, "-r", 1, option, value[option], "-n", "a",
            "echo >old; echo >new; read end <done")
    workers = set(lines("workers"))
    assert len(workers) == 2
    assert workers <= sampled("sweep/a/run-01.data", "pid")


def test_a_server_that_is_missing_or_dies_fails_the_run(perf, start):
    server = start("sleep", "60")
    hotlock("sweep", *perf, "-r", 2, "--pid", server.pid, "-n", "a",
            f"kill {server.pid}; sleep 60", status=1)
    assert "did the server exit" in lines("sweep/a/run-01.failed")[0]
    assert "is not running" in lines("sweep/a/run-02.failed")[0]


@pytest.mark.parametrize("options", [("--perf", "./absent"), ("--perf-options", "-e absent")])
def test_a_perf_that_cannot_record_stops_the_sweep_before_it_starts(options):
    assert "perf cannot record" in hotlock("sweep", *options, *HOOKS, "true", status=1).stderr
    assert not Path("log").exists()
    sweep("-r", 1, "true")


def sweep_with_packer(perf, script):
    shutil.copy(SWEEP, ".")
    packer = Path("hotlock-pack")
    packer.write_text(f"#!/bin/sh\n{script}")
    packer.chmod(0o755)
    return run("./hotlock-sweep", *perf, "--pack", "-r", 1, "true 1",
               env={"LD_LIBRARY_PATH": str(BUILD / "lib")}).stderr


@pytest.mark.parametrize("script, message", [
    ('echo half >"$3"; echo disk full; exit 1', "disk full; keeping the recording"),
    (f'head -c 9000 {ROOT}/tests/packs/1.hotlock >"$3"', "cannot be read back"),
])
def test_the_recording_is_kept_if_packing_fails(perf, script, message):
    assert message in sweep_with_packer(perf, script)
    assert files() == ["true/run-01.data", "true/run-01.txt"]


def test_the_packers_warnings_are_shown(perf):
    script = f'cp {ROOT}/tests/packs/1.hotlock "$3"; echo "hotlock-pack: $1: has no names" >&2'
    assert "true/run-01: the recording: has no names" in sweep_with_packer(perf, script)


def test_packs_take_the_place_of_recordings(perf, calls):
    """The program does all its work in one function, so that has samples on any machine."""
    hotlock("sweep", *perf, "--pack", "-r", 1, "-n", "a", f"{calls} five")
    assert files() == ["a/run-01.hotlock", "a/run-01.txt"]
    assert table("report", "sweep/a/run-01.hotlock", "--by", "symbol", "--symbol", "leaf")


@pytest.mark.full
def test_kills_at_any_moment_lose_nothing_and_count_nothing_half_done(perf, start):
    arguments = (*CLOCK, "-r", "20", "-n", "a", "-n", "b", "-p", "mkdir up", "-C", "rm -rf up",
                 "echo first half; sleep 0.02; echo second half")
    delays, finished = random.Random(1), {}
    for _ in range(60):
        process = start(SWEEP, *arguments)
        time.sleep(delays.uniform(0, 1))
        process.kill()
        process.wait()
        now = {name: os.stat(f"sweep/{name}").st_ino for name in files("*.txt")}
        assert finished.items() <= now.items() and not files("*.failed")
        finished = now
    hotlock("sweep", *arguments)
    assert len(files("*.txt")) == len(files("*.data")) == 40 and not Path("up").exists()
    for name in files("*.txt"):
        assert lines(f"sweep/{name}") == ["first half", "second half"]
        sampled(Path("sweep", name).with_suffix(".data"), "comm")
