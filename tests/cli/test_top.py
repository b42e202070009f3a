"""hotlock-top on a real program, whose sleeps are certain however busy the machine is."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.terminal import Terminal, eventually
from support.tools import PROGRAMS, compile_program, hotlock, record, run

CLOCK = r"^ +(\d\d:\d\d:\d\d): "


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("top")
    record(folder / "trial.data", "true")
    return compile_program(folder / "stuck", PROGRAMS / "stuck.c", "-pthread")


@pytest.fixture
def top(tmp_path):
    return lambda words: Terminal(f"hotlock-top -d 0.5 {words}", tmp_path, (120, 50),
                                  {"TMPDIR": tmp_path})


@pytest.fixture
def server(program):
    started = []

    def start(*words):
        started.append(subprocess.Popen([program, *words], stdout=subprocess.PIPE))
        started[-1].stdout.readline()
        return started[-1]
    yield start
    for process in started:
        process.kill()
        process.communicate()


def living(pattern):
    return run("pgrep", "-f", pattern, status=None).stdout.split()


def recorders(pid):
    return living(f"record -o /proc/{pid}/fd/")


def clock(terminal):
    return re.search(CLOCK, terminal.shows(CLOCK), re.M)[1]


def test_a_command_is_watched_and_nothing_is_left(top, program, tmp_path):
    with top(program) as terminal:
        terminal.shows(r"\[live", r"^> .* turnstile", "blocked by linger", "stuck +compute")
        pid = terminal.pid()
        terminal.press("Enter").shows("^Overview > turnstile", "Holders", "linger")
        assert "open for business" in terminal.press("Q").ends()
    assert not living(f"^{program}") and not recorders(pid) and not list(tmp_path.iterdir())


def test_it_moves_on_until_it_is_frozen(top, server):
    process = server()
    with top(f"-p {process.pid}") as terminal:
        terminal.shows(CLOCK, without=clock(terminal))
        terminal.press("f").shows(r"\[frozen")
        frozen, pid = clock(terminal), terminal.pid()
        eventually(lambda: not recorders(pid))
        terminal.press("b", "tid", "Enter", "i").shows("> by tid", frozen)
        terminal.press("f").shows(r"\[live", "> by tid", CLOCK.replace("^ +", ""), without=frozen)
        terminal.press("Q").ends()
    assert process.poll() is None


def test_recordings_do_not_pile_up(top, server):
    with top(f"-p {server().pid}") as terminal:
        for _ in range(5):
            terminal.shows(CLOCK, without=clock(terminal))
        files = run("ls", "-l", f"/proc/{terminal.pid()}/fd", status=None).stdout
        # On the screen, being read, waiting for that, and being written; a reader opens its own.
        assert 1 <= len(set(re.findall(r"hotlock-\w+ \(deleted\)", files))) <= 5


def test_the_last_screen_stays_when_the_server_ends(top, server):
    process = server()
    with top(f"-p {process.pid}") as terminal:
        terminal.shows("compute")
        process.kill()
        process.wait()
        terminal.shows(r"\[ended\]", CLOCK)
        terminal.press("q").ends()


def test_perf_does_not_outlive_a_kill(top, server, tmp_path):
    with top(f"-p {server().pid}") as terminal:
        terminal.shows("compute")
        pid = terminal.pid()
        eventually(lambda: recorders(pid))
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: not recorders(pid))
        terminal.close()
    assert not list(tmp_path.iterdir())


def test_threads_that_are_stuck_do_not_pass_for_a_server_at_rest(top, server, tmp_path):
    process = server("for good")
    tasks = Path(f"/proc/{process.pid}/task")
    eventually(lambda: sum("futex" in path.read_text() for path in tasks.glob("*/wchan")) == 2)
    told = "2 threads that slept on a lock throughout"
    with top(f"-p {process.pid}") as terminal:
        terminal.shows(told)
    hotlock("record", "-o", tmp_path / "data", "-p", process.pid, "--", "sleep", "0.2")
    assert told in hotlock("report", tmp_path / "data").stdout


@pytest.mark.parametrize("words, status, message", [
    ("", 2, "name a command"), ("-p 4194304", 1, "no process 4194304"),
    ("-d 0 true", 2, "seconds"), ("./absent", 1, "absent")])
def test_what_cannot_be_watched_is_refused(top, words, status, message):
    with top(words) as terminal:
        assert message in terminal.ends(status)
