"""--format html, used with mouse and keyboard in headless Chromium and Firefox."""

import random
import re
from urllib.parse import quote

import pytest

from support.chromium import Chromium
from support.firefox import Firefox
from support.simulated import Program
from support.stacks import Calls
from support.timeline import Timeline
from support.tools import ROOT, hotlock, run, table

HOSTILE = ["</script><script>window.hacked=1</script>", "<img/src=x/onerror=window.hacked=1>",
           "<!--<script>", "__proto__", "constructor", "\"'`${window.hacked=1}", "@data@"]
SLOW_HOLDER = ROOT / "samples/packs/slowholder.hotlock"
STACKS = {"main;scan;lock": 500, "main;scan": 100, "main;commit;lock": 250, "main;Parse": 150}


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def browser(request, tmp_path_factory):
    """Chromium is set to light and Firefox to dark."""
    scheme = "light" if request.param is Chromium else "dark"
    browser = request.param(tmp_path_factory.mktemp("browser"), scheme)
    yield browser
    browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a command's page, which must never complain or ask for anything."""
    pages = []

    def check():
        if pages:
            assert browser.complaints == [] and set(browser.requests) <= {pages[-1].as_uri()}

    def open_page(*command, **options):
        check()
        pages.append(tmp_path / f"{len(pages)}.html")
        hotlock(*command, "--format", "html", "-o", pages[-1])
        browser.open(pages[-1], **options)
        return browser

    open_page.again = lambda fragment: check() or browser.open(pages[-1], fragment)
    yield open_page
    check()


def folded(path, stacks):
    path.write_text("".join(f"{stack} {count}\n" for stack, count in stacks.items()))
    return path


@pytest.fixture
def known(tmp_path, calls):
    recording = Calls(calls)
    recording.below("left", 30)
    recording.below("right", 10)
    recording.at(recording.code["main"][-3][0], [], 10)
    recording.data = recording.save(tmp_path / "data")
    return recording


def column(page, number):
    return page.each(f"section:first-child td:nth-child({number})")


def widths(page):
    """Each frame's name, and its width in per cent of the graph's."""
    return sorted(map(tuple, page.each(".graph div", "[node.textContent, Math.round("
                                       "100 * node.offsetWidth / node.parentNode.offsetWidth)]")))


def status(page):
    return page.each(".status > :not(a)")


def test_sorting_and_searching(show, tmp_path):
    page = show("report", folded(tmp_path / "in", {"a;b": 1200, "a;C": 90, "a;a(": 8}))
    assert column(page, 2) == ["1,200", "90", "8"]
    for wanted in ["a(", "b", "C"], ["C", "b", "a("], ["b", "C", "a("]:
        page.click("th button", "symbol")
        assert column(page, 3) == wanted
    page.click("th button", "samples")
    page.press("Enter")
    assert column(page, 2) == ["8", "90", "1,200"]
    assert page.each("[aria-sort=ascending]") == ["samples"]
    for query, wanted in ("^[bc]$", ["C", "b"]), ("A(", ["a("]), ("t2", []):
        page.search(query)
        assert column(page, 3) == wanted
        assert ("No row matches." in page.each(".note")) == (not wanted)
        page.press("Escape")
    assert len(column(page, 3)) == 3


def test_a_search_keeps_the_way_through_a_tree(show, tmp_path):
    page = show("report", folded(tmp_path / "in", STACKS), "--callees")
    page.search("lock")
    assert page.each("td:last-child") == ["main", "scan", "lock", "commit", "lock"]


def test_flame_graph(show, tmp_path):
    page = show("report", folded(tmp_path / "in", STACKS))
    page.click("nav a", "Flame graph")
    whole = [("Parse", 15), ("all", 100), ("commit", 25), ("lock", 25), ("lock", 50),
             ("main", 100), ("scan", 60)]
    assert widths(page) == whole
    page.click(".graph div", "scan")
    assert widths(page) == [("all", 100), ("lock", 83), ("main", 100), ("scan", 100)]
    assert status(page) == ["scan", "60.00%, 600 samples; 10.00% in itself"]
    page.press("Escape")
    assert widths(page) == whole
    page.press("ArrowDown", "ArrowDown", "ArrowLeft", "Enter")
    assert widths(page) == [("all", 100), ("commit", 100), ("lock", 100), ("main", 100)]
    page.press("Escape")
    page.search("lock|scan")
    assert sorted(page.each(".match")) == ["lock", "lock", "scan"]
    assert page.each("output") == ["3 frames, 85.00% in all"]


def test_a_search_shows_narrow_frames_and_steps_from_the_widest(show, tmp_path):
    stacks = {"main;big": 10**6, "main;a;Lock": 3, "main;b;c;Lock": 40, "main;d;Lock": 9}
    page = show("report", folded(tmp_path / "in", stacks), fragment="#flame")
    page.search("lock")
    assert page.each(".match", "node.offsetWidth >= 5") == [True] * 3
    for key, place, samples in (("Enter", 1, 40), ("Enter", 2, 9), ("Enter", 3, 3),
                                ("Enter", 1, 40), ("Shift+Enter", 3, 3)):
        page.press(key)
        assert page.each("output")[0].startswith(f"{place} of 3 frames")
        assert f", {samples} samples" in status(page)[1] and ("Lock", 100) in widths(page)
    page.press("ArrowDown", "n")
    assert ", 40 samples" in status(page)[1]


def test_the_address_holds_the_state(show, tmp_path):
    page = show("report", folded(tmp_path / "in", STACKS))
    page.click("th button", "symbol")
    page.search("a")
    show.again(page.address())
    assert column(page, 3) == ["Parse", "scan"]
    page.press("2")
    whole = widths(page)
    page.click(".graph div", "scan")
    zoomed, address = widths(page), page.address()
    page.back()
    assert widths(page) == whole != zoomed
    show.again(address)
    assert widths(page) == zoomed


def test_back_in_code(show, known):
    page = show("report", known.data, fragment="#code")
    page.click(".split nav a", "main")
    assert page.each("article h2") == ["main"]
    page.back()
    assert page.each("article h2") == ["leaf"]


def test_the_way_to_the_code_stays_while_the_pointer_crosses_other_frames(show, known):
    page = show("report", known.data, fragment="#flame")
    page.click(".graph div", "leaf")
    page.point(".graph div", "all")
    assert page.each(".tip b") == ["all"]
    page.click("a", "Show the code")
    assert page.each("article h2") == ["leaf"]


def test_a_name_in_brackets_is_no_pattern(show, tmp_path):
    (tmp_path / "in").write_text("# Overhead  Command  Shared Object      Symbol\n"
                                 "    60.00%  server   server             [.] scan\n"
                                 "    40.00%  server   [kernel.kallsyms]  [k] schedule\n")
    page = show("report", tmp_path / "in", fragment="#tables?find=[kernel.kallsyms]")
    assert column(page, 3) == ["schedule"]


def test_names_stay_in_sight_in_a_wide_table(show):
    page = show("report", SLOW_HOLDER, width=520)
    assert page.each("section:nth-child(2) .scroller", """{
        const name = node.querySelector("td.name"), left = one => one.getBoundingClientRect().left;
        const start = left(name) - left(node);
        node.scrollLeft = 9999;
        return [name.textContent, node.scrollLeft > start, Math.round(left(name) - left(node))];
        }""") == [["Registry.lock", True, 0]]


def test_an_arrow_leads_from_the_samples_to_the_load(show, known):
    page = show("report", known.data)
    page.click("td a", "leaf")
    assert page.each("article h2") == ["leaf"] and "sink += count;" in page.each(".source code")
    rows = page.each("tr.stop", "[node.cells[3].textContent, node.cells[0].textContent, "
                     "node.cells[1].textContent, node.getBoundingClientRect().toJSON()]")
    (*blamed, head), (*sampled, tail) = (row for row in rows if row[1] or row[2])
    assert blamed == [f"{known.blamed:x}", "100.00%", ""]
    assert sampled == [f"{known.sampled:x}", "", "100.00%"]
    kind, field = page.each("tr.hot :is(mark, .field)")
    assert kind.startswith("load") and field == "sink" and page.each("h3 > *") == [kind, field]
    line, tip = page.each(".arrows path", "node.getBoundingClientRect().toJSON()")
    assert head["top"] < tip["y"] + tip["height"] / 2 < head["bottom"]
    assert tail["top"] < line["bottom"] < tail["bottom"]
    page.back()
    assert "Functions" in page.each("section h2")


def test_by_keyboard_alone(show, known):
    page = show("report", known.data)
    page.press("ArrowDown", "ArrowDown", "Enter")
    assert page.each("article h2") == ["main"]
    folded_rows = len(page.each("tr.stop"))
    page.press(*["ArrowUp"] * (page.each("tr.stop", "node.matches(':focus')").index(True) + 1))
    assert page.each(".fold button:focus")
    page.press("Enter")
    assert len(page.each("tr.stop")) > folded_rows
    page.press("ArrowLeft", "ArrowUp", "Enter")
    assert page.each("article h2") == ["leaf"]
    page.press("/", *"main", "Enter", "Enter")
    assert page.each("article h2") == ["main"]
    page.press("2", *["ArrowDown"] * 4)
    assert status(page)[0] == "leaf"
    page.press("c")
    assert page.each("article h2") == ["leaf"]


def test_annotate_opens_on_the_code(show, known):
    page = show("annotate", "-i", known.data, "main")
    assert page.each("article h2") == ["main"] and len(page.each(".split nav a")) == 1
    page.click("label", "Fold cold code")
    assert page.each("td.address") == [
        row["address"] for row in table("annotate", "-i", known.data, "main")]


def test_light_and_dark(show, tmp_path):
    def is_dark():
        colour, = page.each("body", "getComputedStyle(node).backgroundColor")
        return int(re.search(r"\d+", colour)[0]) < 128

    page = show("report", folded(tmp_path / "in", STACKS))
    assert is_dark() == isinstance(page, Firefox)
    page.press("t")
    assert is_dark() == isinstance(page, Chromium)


def assert_unharmed(page):
    assert page.evaluate("[window.hacked, document.scripts.length, document.images.length]") == [
        None, 2, 0]


def test_names_are_only_text(show, tmp_path):
    stacks = {f"main;{name}": 100 for name in HOSTILE}
    data = folded(tmp_path / "<img src=x>", stacks)
    page = show("report", data)
    assert sorted(column(page, 3)) == sorted(HOSTILE) and data.name in page.each("header p")[0]
    page.press("2")
    assert set(page.each(".graph div")) == {"all", "main", *HOSTILE}
    assert_unharmed(page)
    page = show("diff", f"__proto__={data}", f"<!--<b>={folded(tmp_path / 'b', stacks)}")
    assert page.each("th")[1:3] == ["__proto__", "<!--<b>"]
    page.press("2")
    assert set(page.each(".graph div")) == {"all", "main", *HOSTILE}
    assert_unharmed(page)


@pytest.mark.parametrize("name", ["</script><img/src>", "__proto__"])
def test_names_in_code_are_only_text(show, tmp_path, calls, name):
    run("objcopy", "--redefine-sym", f"leaf={name}", calls, tmp_path / "renamed")
    recording = Calls(calls)
    recording.load(tmp_path / "renamed")
    recording.build_ids.clear()
    recording.below("left", 3)
    page = show("report", recording.save(tmp_path / "data"))
    page.click("td a", name)
    assert page.each("article h2") == [name]
    assert_unharmed(page)


def test_an_address_is_only_text(show):
    name = HOSTILE[1]
    page = show("report", SLOW_HOLDER, fragment=f"#locks?lock={quote(name)}&find={quote(name)}")
    assert page.each("article h2") == [name] and page.each("input", "node.value") == [name]
    assert_unharmed(page)
    for tab, part in ("tables", "section"), ("flame", ".graph div"), ("code", "tr.stop"):
        show.again(f"#{tab}?time=9,x&zoom=-1&graph=__proto__&function=1e9&at=%&sort+Stalls=1.5")
        assert page.each(part) and not page.each(".selection")


def test_the_policy_refuses_other_content(browser, tmp_path):
    data = folded(tmp_path / "in", STACKS)
    hotlock("report", data, "--format", "html", "-o", tmp_path / "p.html")
    (tmp_path / "other.js").write_text("window.hacked = 1")
    with (tmp_path / "p.html").open("a") as file:
        file.write("<script>window.hacked = 1</script>")
        # Firefox, as driven here, runs a script from beside the file under any policy.
        file.write("<script src=other.js></script>" * isinstance(browser, Chromium))
    browser.open(tmp_path / "p.html")
    assert browser.evaluate("window.hacked") is None and browser.each("h2") == ["Functions"]
    assert browser.evaluate("fetch('data:,').then(() => 'fetched', () => 'refused')") == "refused"


def test_a_large_profile_is_pruned_and_says_so(show, tmp_path):
    dice = random.Random(1)
    stacks = {";".join(f"f{dice.randrange(2000 if depth else 5)}" for depth in range(6)):
              dice.randrange(1, 100) for _ in range(20000)}
    page = show("report", folded(tmp_path / "in", stacks), "--limit", 0)
    assert (tmp_path / "0.html").stat().st_size < 1_500_000
    first = len(column(page, 1))
    page.click("button", "left)")
    assert first < 100 < len(column(page, 1)) < 1000
    page.press("2")
    assert status(page)[1].startswith(f"100.00%, {sum(stacks.values()):,} samples")
    assert re.search(r"[\d,]+ frames of at most [\d.]+% .* are merged", page.each(".note")[-1])


def sweep(directory):
    """`new` halves the cost of the lock, and at 16 clients doubles the throughput."""
    (directory / "sweep.ini").write_text(
        "[sweep]\nversion=1\nvariants=old;new;\nparameters=clients;\nruns=4\n"
        "[parameters]\nclients=8;16;\n")
    dice = random.Random(1)
    for variant, clients, gain in ("old", 8, 1), ("old", 16, 1), ("new", 8, 1), ("new", 16, 2):
        point = directory / variant / f"clients={clients}"
        point.mkdir(parents=True)
        costs = {"main;lock": 4000 if variant == "old" else 2000, "main;scan": 4000}
        for number in range(1, 5):
            folded(point / f"run-0{number}.data",
                   {name: round(gain * cost * dice.gauss(1, 0.02)) for name, cost in costs.items()})
            (point / f"run-0{number}.txt").write_text(
                f"number of transactions actually processed: {10000 * gain + number}\n"
                f"tps = {1000 * gain + number / 10} (without initial connection time)\n")
    return directory


def test_diff(show, tmp_path):
    page = show("diff", sweep(tmp_path))
    (old_8, old_16), (new_8, new_16) = page.each("polyline", "[...node.points].map(at => at.y)")
    zero = page.each(".chart > path", "node.getBBox().y")[0]
    assert [(zero - y) / (zero - old_8) for y in (old_16, new_8, new_16)] == pytest.approx(
        [1, 1, 2], 0.01)
    assert len(page.each("circle.run")) == 16

    page.search("lock|scan")
    bars = page.each("td.interval svg", "[node.classList[0], node.children[0].getBBox().x, "
                     "node.children[1].getBBox().x, node.children[1].getBBox().width]")
    assert [tone for tone, *_ in bars] == ["good", "unsure"] * 2
    for tone, zero, left, width in bars:
        assert left < zero and (left + width < zero) == (tone == "good")

    page.press("Escape", "2")
    assert page.each("select:has(option)", "node.length") == [2, 2, 2]
    page.press("ArrowDown", "ArrowDown", "ArrowLeft")
    name, figures = status(page)
    assert name == "lock" and page.each(".current.less") == ["lock"]
    assert float(re.fullmatch(r"with callees .*? \((.*?)%\);.*", figures)[1]) == pytest.approx(
        -50, 0.05)
    assert dict(widths(page))["lock"] == pytest.approx(33, abs=1)
    page.each("label:nth-child(2) select", "node.focus()")
    page.press("ArrowDown")
    assert dict(widths(page))["lock"] == pytest.approx(50, abs=1)


def test_own_cost_and_cost_with_callees_are_told_apart(show, tmp_path):
    page = show("diff", folded(tmp_path / "a", {"f": 200, "f;g": 100, "h": 700}),
                folded(tmp_path / "b", {"f": 100, "f;g": 400, "h": 500}))
    assert "own cost" in page.each(".verdicts")[0]
    page.click("td a", "f")
    page.press("/", "Enter")
    assert status(page) == ["f", "with callees 30.00% → 50.00% (+66.7%); "
                                 "own cost 20.00% → 10.00% (-50.0%)"]
    more, = page.each(".match.more", "getComputedStyle(node).backgroundColor")
    page.each("select[name=colour]", "node.focus()")
    page.press("ArrowDown")
    less, = page.each(".match.less", "getComputedStyle(node).backgroundColor")
    assert less != more


def test_three_variants(show, tmp_path):
    """At one client all are equal; at eight, one gains and one loses."""
    (tmp_path / "sweep.ini").write_text(
        "[sweep]\nversion=1\nvariants=old;up;down;\nparameters=clients;\nruns=4\n"
        "[parameters]\nclients=1;8;\n")
    for variant, gain in ("old", 2), ("up", 3), ("down", 1):
        for clients, tps in (1, 10**6), (8, gain * 10**7):
            point = tmp_path / variant / f"clients={clients}"
            point.mkdir(parents=True)
            for number in range(1, 5):
                (point / f"run-0{number}.txt").write_text(
                    f"tps = {tps + 1000 * number} (without initial connection time)\n")
    page = show("diff", tmp_path, height=450)
    assert page.each(".tick", "node.getBBox().x >= 0") == [True] * len(page.each(".tick"))
    assert "20M" in page.each(".tick")
    assert page.each("circle.median", """(({x, y, width, height}) =>
        document.elementFromPoint(x + width / 2, y + height / 2).parentNode === node.parentNode
        )(node.getBoundingClientRect())""") == [True] * 6
    assert page.each("polyline", "getComputedStyle(node).strokeDasharray")[-1] != "none"
    assert page.each("td.change:is(.good, .bad)", "[node.textContent, node.classList[2]]") == [
        ["* +50.0%", "good"], ["* -50.0%", "bad"]]
    assert len(set(page.each("td.change:is(.good, .bad)", "getComputedStyle(node).color"))) == 2
    assert page.each("td.interval svg", "node.classList[0]") == ["unsure", "unsure", "good", "bad"]
    page.each(".panel", "node.scrollTop = 9999")
    assert page.each(".panel", "node.scrollTop > 50 && node.offsetParent.offsetTop") == page.each(
        ".verdicts", "Math.round(node.getBoundingClientRect().top)")
    assert page.each(".verdicts li") == ["confirmed better", "confirmed worse"]
    assert any(line.startswith("*: confirmed") for line in page.each(".verdicts p"))


def shown_rows(page, title):
    """The rows of the table whose title starts so, each by its headings."""
    tables = page.each("section", "[node.firstChild.textContent, [...node.querySelectorAll('tr')]"
                       ".map(row => [...row.cells].map(cell => cell.textContent))]")
    headings, *rows = next(rows for name, rows in tables if name.startswith(title))
    return [dict(zip(headings, row)) for row in rows if len(row) == len(headings)]


def assert_agrees(shown, keys, column, wanted, figure):
    """The page shows the largest rows, each right to its last digit."""
    figures = {tuple(row[key] or "[unknown]" for key in keys): figure(row) for row in wanted}
    cells = {tuple(row[key] for key in keys): row[column] for row in shown if row[column]}
    assert cells and max(figures, key=figures.get) in cells
    for name, text in cells.items():
        digits = text.strip("%").replace(",", "")
        assert float(digits) == pytest.approx(
            figures[name], abs=0.51 * 10**-len(digits.partition(".")[2])), name


def share(row):
    return float(row["percent"])


def seconds(row):
    return int(row["period"]) / 1e9


@pytest.fixture(scope="module")
def stalled(tmp_path_factory):
    """Three seconds. The work changes after one, and from 1.5 to 2 s a holder sleeps."""
    program = Program(tmp_path_factory.mktemp("time") / "sections", "sections.c")
    line = Timeline(program)
    for tid in range(101, 105):
        for time in [*range(0, 1500, 10), *range(2000, 3000, 10)]:
            line.runs(tid, time, time + 3, "outside", "plain")
            line.runs(tid, time + 3, time + 8, "outside" if time < 1000 else "exclusively",
                      "plain")
            line.waits(tid, time + 8, time + 10)
        line.waits(tid, 1500.001, 2000)
    line.sleeps(105, 1500, 2000, "clock_nanosleep", "nanosleep", "usleep", "napping")
    return line.save(program.path.parent, end=3000)


@pytest.mark.parametrize("source, filters", [
    ("recording", ()), ("recording", ("--tid", "101,105")), ("pack", ())])
def test_a_stretch_agrees_with_the_time_flag(show, stalled, source, filters):
    data, event = (stalled, "cpu-clock") if source == "recording" else (SLOW_HOLDER, "cpu-clock:u")
    page = show("report", data, *filters)
    page.drag(".track", 0.59, 0.27)
    flag, = page.each(".timeline code")
    assert flag == ("--time 0.8s,1.8s" if source == "recording" else "--time 0.45s,1s")

    def report(event, keys, *more):
        return table("report", data, *flag.split(), "--event", event, "--by", keys, *more)

    functions = report(event, "image,symbol", *filters)
    assert_agrees(shown_rows(page, "Functions"), ["symbol"], "share", functions, share)
    assert_agrees(shown_rows(page, "Functions"), ["symbol"], "samples", functions,
                  lambda row: int(row["samples"]))
    assert_agrees(shown_rows(page, "Off the CPU"), ["reason"], "seconds",
                  report("wait", "reason", *filters), seconds)
    assert_agrees(shown_rows(page, "Locks"), ["lock"], "asleep s",
                  report("wait", "lock", *filters), seconds)
    if source == "pack":
        assert_agrees(shown_rows(page, "Stalls"), ["stall"], "share", report(event, "stall"), share)
        assert_agrees(shown_rows(page, "Causes")[:1], ["cause"], "share", report(event, "cause"),
                      share)
        assert any("cause and evidence are from the whole" in note for note in page.each(".note"))

    page.press("4")
    lock = ("--lock", page.each("article h2")[0])
    assert_agrees(shown_rows(page, "Waiters"), ["caller"], "seconds",
                  report("wait", "lock,caller", *lock, *filters), seconds)
    holders, shown = report("blocking", "holder", *lock), shown_rows(page, "Holders")
    for holder in holders:
        own = [row for row in shown if row["holder"] == (holder["holder"] or "[unknown]")]
        assert sum(float(row["share"][:-1]) for row in own) == pytest.approx(
            100 * seconds(holder) / sum(map(seconds, holders)), abs=0.05)

    name = functions[0]["symbol"]
    show.again(f"#flame?{page.address().partition('?')[2]}&find=^{name}$")
    assert page.each("output")[0].endswith(f"{share(functions[0]):.2f}% in all")
    assert f"{sum(int(row['samples']) for row in functions):,} samples" in status(page)[1]


def test_an_episode_leads_to_its_lock_and_holder(show, stalled):
    page = show("report", stalled)
    page.click(".timeline a", "table_mutex")
    assert page.each(".timeline code") == ["--time 1.5s,2s"]
    page.click("td a", "table_mutex")
    holder = shown_rows(page, "Holders")[0]
    assert holder["holder"] == "napping" and holder["doing"].startswith("asleep in")
    page.click("td a", "napping")
    assert "time=1.5,2" in page.address() and page.each(".match, article h2") == ["napping"]
    page.press("3")
    assert "whole recording" in page.each(".caution")[0]
    page.click("a", "Select all")
    assert not page.each(".caution, .selection")
    page.back()
    assert page.each(".caution")


def test_the_timeline_by_keyboard(show, stalled):
    page = show("report", stalled)
    page.each(".track", "node.focus()")
    page.press("ArrowRight", "ArrowRight", "Shift+ArrowRight")
    assert page.each(".timeline code") == ["--time 0.05s,0.15s"]
    page.press("Escape")
    assert not page.each(".selection")


def test_an_event_that_is_no_clock_has_a_lane_of_samples(show, tmp_path, calls):
    recording = Calls(calls, ["cache-misses"])
    for second, count in (10, 5), (11, 20), (13, 1):
        recording.below("left", count, time=second * 10**9)
    page = show("report", recording.save(tmp_path / "data"), "--interval", "0.5s")
    assert page.each(".labels div > *") == ["cache-misses", "up to 40 samples/s"]
    page.drag(".track", 0.55, 0.7)
    assert page.each(".tables > *") == ["There are no samples here."]


def test_callers_and_holders_are_links(show):
    page = show("report", SLOW_HOLDER)
    assert shown_rows(page, "Evidence")[0]["cause"] == "spread"
    for cell, name in ("td.remark a", "take_snapshot"), ("td.text:last-child a", "update_row"):
        page.click(cell, name)
        assert page.each("article h2") == [name]
        page.back()
