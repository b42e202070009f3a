"""hotlock-browse, with scripted keys in a real terminal."""

import os
import random
import re
import shlex
import signal
import stat

import pytest

from support.perfdata import Recording
from support.simulated import Program
from support.terminal import Terminal, eventually
from support.timeline import Timeline
from support.tools import ROOT, corpus, hotlock, run

PACK = ROOT / "samples" / "packs" / "slowholder.hotlock"
OVERVIEW = r"^Overview *(\d+ warnings? at the end *)?$"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """150 ms of waiting are behind `split`, which runs, and 10 behind `flushing`, in I/O."""
    folder = tmp_path_factory.mktemp("browse")
    line = Timeline(Program(folder / "sections", "sections.c"))
    line.runs(101, 100, 200, "exclusively", "split")
    line.runs(102, 100, 400, "outside", "plain")
    line.waits(103, 100, 200)
    line.waits(104, 150, 200)
    line.sleeps(101, 500, 510, "fdatasync", "flushing")
    line.waits(103, 500, 510, "flushing", "log_mutex")
    return line.save(folder)


@pytest.fixture
def browse(tmp_path):
    def start(*words, size=(100, 50), **options):
        line = shlex.join(["hotlock-browse", *map(str, words)])
        return Terminal(line, tmp_path, size, **options).once_ready()
    return start


def test_enter_goes_from_a_lock_to_its_holder_and_on_to_the_code(browse, made):
    with browse(made) as terminal:
        terminal.shows(OVERVIEW, r"^> .* table_mutex", "100% blocked by split")
        terminal.press("Enter").shows("^Overview > table_mutex", r"^> .* split +running exclus",
                                      r"Waiters", r"0\.15 +2 +plain", without="flushing")
        terminal.press("Enter").shows("> held by split", r"^> .* 0\.15 +100 +running +exclusively")
        terminal.press("Enter").shows("> held by split > exclusively", r"100\.00% +\w+ +mov")
        terminal.press("<").shows("callers of exclusively", r"exclusively\n.*└ split\n.*└ main")
        terminal.press("q", "q", "Escape").shows("^Overview > table_mutex( |$)", "Holders")
        terminal.press("Left").shows(OVERVIEW, r"^> .* table_mutex")
        terminal.press("q").ends()


def test_a_holder_leads_to_the_load_that_it_waits_on(browse):
    with browse(PACK, size=(80, 24)) as terminal:
        terminal.press("Down", "Enter").shows("held by commit", r"load +Row\.key at 1cff")
        terminal.press("H").shows(r"^> +9\d\.\d+% .*┌> +1cff", "└─")
        terminal.press("s").shows("1cff", without=r"if \(!holds\)")


def test_the_tree_is_walked_either_way(browse, made):
    with browse(made) as terminal:
        terminal.press("/", " outside", "Enter").shows(r"^> 75\.06% +301 +sections +outside")
        terminal.press("<").shows("callers of outside", r"outside\n.*└ plain\n.*└ main")
        terminal.press("Down", "Down", ">").shows("callees of main", "├ plain", "└ split")
        terminal.press("C").shows(r"^>\+ *100\.00% .* main", without="└ split")
        terminal.press("E").shows(r"24\.94% +24\.94% .*└ exclusively")
        terminal.press("/", "exclusively", "Enter", "a").shows(r"exclusively at \w+ in sections")


def test_filters_hold_on_every_screen_and_are_undone_in_turn(browse, made):
    with browse(made) as terminal:
        terminal.press("t").shows("Choose a thread", r"^> .* 102")
        terminal.press("Enter").shows("^Only thread 102$", r"100\.00% +300 .* outside",
                                      without="exclusively")
        terminal.press("T", "0.15,0.25", "Enter").shows("^Only thread 102, time", " 100 .* outside")
        terminal.press("b", "tid", "Enter").shows("> by tid", r"100\.00% +100 +102", without="101")
        terminal.press("u").shows("^Only thread 102$", r" 300 +102")
        terminal.press("u").shows(r" 101$", without="^Only")
        terminal.press("u").shows("no filter to undo")
        terminal.press("q", "Home", "/", "log_mutex", "Enter", "l").shows(
            "^Only lock log_mutex", "blocked by flushing", without="table_mutex")
        terminal.press("l").shows("table_mutex", without="^Only")


def test_a_mistake_is_a_message(browse, made):
    with browse(made) as terminal:
        terminal.press("T", "soon", "Enter").shows(OVERVIEW, r"^.*soon.*\n\Z", without="^Only")
        terminal.press("b", "colour", "Enter").shows(OVERVIEW, r"^.*colour.*\n\Z")
        terminal.press("Z").shows(r"does nothing here; \? lists the keys")
        terminal.press("?").shows("^Overview > Keys", "Undo the last filter")
        terminal.press("Q").ends()


def test_tab_changes_the_event(browse, made):
    with browse(made) as terminal:
        terminal.press("Tab").shows("^Only event cpu-clock", "outside", without="table_mutex")
        terminal.press("Tab").shows("^Only event context-switches", r"100\.00% +4 ")
        terminal.press("BTab", "BTab").shows("table_mutex", "outside", without="^Only")


def test_a_share_of_another_event_is_named(browse, made):
    with browse(made) as terminal:
        terminal.press("Enter").shows(r"context-switches +samples +caller\n +50\.00% +2 +plain")


def test_search_reaches_a_function_that_the_overview_leaves_out(browse, tmp_path):
    (tmp_path / "folded").write_text("".join(f"main;step_{i} {900 - i}\n" for i in range(300)))
    with browse("folded", size=(80, 24)) as terminal:
        terminal.shows("step_0", without="step_299")
        terminal.press("/", "p_299", "Enter").shows(r"^> .* 601 .*step_299")


def test_a_saved_view_is_fit_for_a_mail(browse, made, tmp_path):
    (tmp_path / "hotlock-1.txt").write_text("mine")
    with browse(made, size=(200, 12)) as terminal:
        terminal.press("Enter", "P").shows("Saved as hotlock-2.txt")
    text = (tmp_path / "hotlock-2.txt").read_text()
    assert text.isascii() and max(map(len, text.split("\n"))) <= 72
    assert re.search(r"(?s)^Overview > table_mutex.* split .*Waiters.*The lock as a whole", text)
    assert stat.S_IMODE((tmp_path / "hotlock-2.txt").stat().st_mode) == 0o600
    assert (tmp_path / "hotlock-1.txt").read_text() == "mine"


def test_it_follows_a_resize(browse):
    with browse(PACK, size=(80, 24)) as terminal:
        terminal.shows(r"\A(.*\n){23}Enter open", without="longest ms")
        terminal.resize(160, 40)
        terminal.shows(r"\A(.*\n){39}Enter open", "longest ms")
        terminal.resize(12, 3)
        terminal.press("Enter", "?", "q").resize(80, 24)
        terminal.shows(r"\A(.*\n){23}Enter open", "^Overview > Registry.lock")


@pytest.mark.parametrize("env", [{"TERM": "vt100"}, {"NO_COLOR": "1"}])
def test_without_colour_or_unicode(browse, env):
    with browse(PACK, size=(80, 24), env={"LC_ALL": "C", **env}) as terminal:
        assert terminal.shows(r"^> .*Registry\.lock", "on locks").isascii()
        assert terminal.press("Down", "Enter", "H").shows(r"^> .*> +1cff").isascii()
        assert not re.search(r"\x1b\[3[0-8]", terminal.screen("-e"))
        terminal.press("Q").ends()


def test_hostile_names_stay_text(browse, tmp_path):
    names = [b"\x1b]0;taken\x07", b"\x1b[2J\x9b31m", b"two\nlines", b"%s%n", "名\u202e前".encode(),
             b"a=b,*;$(x)"]
    recording = Recording()
    for pid, name in enumerate(names, 1):
        recording.comm(name, pid)
        recording.sample(1, 100 - pid, pid=pid)
    with browse(recording.save(tmp_path / "\x1b]0;taken\x07")) as terminal:
        for row in range(len(names)):
            terminal.press("b", "comm", "Enter", *["Down"] * row)
            terminal.shows(r"\]0;taken", r"two.+lines", "%s%n", "名.+前", without="\u202e")
            terminal.press("Enter").shows("> by comm > comm ", rf"\b{99 - row}\b.*unknown")
            terminal.press("q", "q")
        assert terminal.state("pane_title") != "taken"


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 0), (signal.SIGTERM, 143),
                                            (signal.SIGHUP, 129), (signal.SIGABRT, 134)])
def test_a_signal_gives_the_terminal_back(browse, number, status):
    with browse(PACK) as terminal:
        terminal.shows("Registry.lock")
        assert terminal.state("alternate_on") == "1"
        os.kill(terminal.pid(), number)
        terminal.ends(status)


def test_it_can_be_suspended(tmp_path):
    with Terminal("PS1='ready ' HISTFILE= bash --norc", tmp_path) as terminal:
        terminal.press(f"hotlock-browse {PACK}", "Enter").shows("Registry.lock")
        terminal.press("C-z").shows("Stopped", "^ready", without="Registry.lock")
        terminal.press("fg", "Enter").shows("Registry.lock")
        terminal.press("Enter").shows("Holders")
        terminal.press("Q").shows("^ready", without="Holders")


def test_it_ends_with_its_terminal(browse):
    # The hang-up's SIGCONT would leave LeakSanitizer waiting for the threads to stop.
    with browse(PACK, env={"ASAN_OPTIONS": "detect_leaks=0"}) as terminal:
        terminal.shows("Registry.lock")
        pid = terminal.pid()
        terminal.close()
    eventually(lambda: run("ps", "-o", "stat=", pid, status=None).stdout[:1] in ("", "Z"))


def test_a_failure_is_told_after_the_terminal_is_back(browse):
    with browse("absent.data") as terminal:
        assert "absent.data: No such file" in terminal.ends(1)
    with browse(PACK, env={"TERM": "dumb"}) as terminal:
        assert "hotlock-report" in terminal.ends(1)
    assert "use hotlock-report" in hotlock("browse", PACK, status=1).stderr


@pytest.mark.parametrize("line", ["cat {} | hotlock-browse -", "hotlock-browse <(cat {})"])
def test_a_pipe_can_be_read_more_than_once(made, tmp_path, line):
    with Terminal(line.format(made), tmp_path, (100, 50), {"TMPDIR": tmp_path}) as terminal:
        terminal.once_ready().press("T", "0.15,0.25", "Enter")
        terminal.shows("^Only time", " 100 .* outside")
        assert not list(tmp_path.iterdir())
        terminal.press("q").ends()


KEYS = [*["Enter", "Down"] * 5, *"a<>+ECHsitlkdun?P", "Tab", "BTab", "Up", "End", "Right", "Space"]


@pytest.mark.parametrize("name", [None, "perf/callgraph-fp-3.8.data", "perf/mem-pebs-loads-a.data",
                                  "oprofile/kernels-annotate-asm-source.txt"])
def test_no_run_of_keys_upsets_it(browse, name):
    keys = random.Random(name or 0).choices(KEYS, k=60)
    with browse(corpus(name) if name else PACK, size=(80, 24)) as terminal:
        terminal.press(*keys, "Home", "/", "the end").shows("^Search: the end")
        terminal.press("Enter", "Q").ends()
