"""What perf itself prints of a recording, against the samples that perf script lists."""

from collections import Counter

import pytest

from support.tools import PROGRAMS, compile_program, hotlock, need, record, run, table, total

OURS = ("leaf", "often")


def perf(command, data, options):
    return run(need("perf"), command, "-i", data, *options.split()).stdout


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    program = compile_program(folder / "callers", PROGRAMS / "text_callers.c", "-O0")
    return {
        "stacks": record(folder / "stacks.data", program,
                         options=("-F", 5000, "-g", "--all-user", "--sample-cpu")),
        "two": record(folder / "two.data", program, options=("-F", 5000, "-e", "page-faults")),
    }


def samples(data, event="cpu-clock"):
    """The symbols of each sample's stack, innermost first."""
    stacks = []
    for line in perf("script", data, "-F event,ip,sym").splitlines():
        words = line.split()
        if words and words[0].endswith(":"):
            stacks.append([words[0]] + words[2:3])
        elif words:
            stacks[-1].append(words[1])
    return [stack[1:] for stack in stacks if stack[0].startswith(event)]


def weights(data, by_period=True):
    """The weight of each symbol+offset. A sample after a dropped one has a longer period."""
    sums = Counter()
    for line in perf("script", data, "-G -F period,ip,sym,symoff").splitlines():
        period, _, place = line.split()[:3]
        sums[place] += int(period) if by_period else 1
    return sums


def weight_of(sums, symbol):
    return sum(weight for place, weight in sums.items() if place.startswith(f"{symbol}+"))


def read(text, by, *options):
    return table("report", "-", "--strict", "--by", by, *options, input=text)


def ours(sums):
    return {name: sums[name] for name in OURS}


@pytest.mark.parametrize("options", [
    "--children", "--no-children", "-s sym", "-s pid,dso,sym,srcline -g none", "-t ,", "-v",
    "--header --show-cpu-utilization", "--show-total-period -g folded", "--stdio-color always"])
def test_report(recordings, options):
    data = recordings["stacks"]
    want = Counter(stack[0] for stack in samples(data))
    rows = read(perf("report", data, f"--stdio -n {options}"), "symbol")
    assert ours(total(rows, "symbol")) == ours(want)
    rows = read(perf("report", data, f"--stdio {options}"), "symbol")
    assert not total(rows, "symbol")
    sums = weights(data)
    assert total(rows, "symbol", "percent")["leaf"] == pytest.approx(
        100 * weight_of(sums, "leaf") / sums.total(), abs=0.03)


@pytest.mark.parametrize("options", ["", "--group"])
def test_report_of_several_events(recordings, options):
    rows = read(perf("report", recordings["two"], f"--stdio -n {options}"), "symbol")
    assert sorted(total(rows, "event").values()) == sorted(
        len(samples(recordings["two"], event)) for event in ("cpu-clock", "page-faults"))


@pytest.mark.parametrize("name", ["stacks", "two"])
@pytest.mark.parametrize("options", [
    "", "-F ip,sym", "-F comm,tid,ip,sym,dso", "-F comm,period,event,ip,sym", "-F period,ip,sym",
    "-F +pid,+srcline --ns --header --show-mmap-events"])
def test_script(recordings, name, options):
    stacks = samples(recordings[name], "")
    rows = read(perf("script", recordings[name], options), "symbol,caller")
    assert sum(total(rows, "symbol").values()) == len(stacks)
    assert ours(total(rows, "symbol")) == ours(Counter(stack[0] for stack in stacks))
    assert total([row for row in rows if row["symbol"] == "leaf" and row["caller"]], "caller") == \
        Counter(stack[1] for stack in stacks if stack[0] == "leaf" and stack[1:])


@pytest.mark.parametrize("options", [(), ("--time", "25%,75%")])
def test_script_agrees_with_the_recording(recordings, options):
    data = recordings["stacks"]
    rows = read(perf("script", data, "--ns"), "comm,tid,cpu", *options)
    want = table("report", data, "--by", "comm,tid,cpu", *options)
    for key in ("comm", "tid", "cpu"):
        assert total(rows, key, "period") == total(want, key, "period")


@pytest.mark.parametrize("options", ["", "-l", "-n", "--asm-raw"])
def test_annotate(recordings, options):
    data = recordings["stacks"]
    sums = weights(data, by_period=options != "-n")
    text = perf("annotate", data, f"--stdio {options}")
    rows = table("annotate", "-i", "-", "--strict", "leaf", input=text)
    start = int(rows[0]["address"], 16)
    assert rows[0]["instruction"].startswith(("push", "endbr", "sub", "stp"))
    for row in rows:
        share = sums[f"leaf+{int(row['address'], 16) - start:#x}"] / weight_of(sums, "leaf")
        assert float(row["percent"]) == pytest.approx(100 * share, abs=0.011)


@pytest.mark.parametrize("options", ["", "-n", "--no-source"])
def test_stdio2_is_blamed_as_stdio_is(recordings, options):
    def costs(layout):
        text = perf("annotate", recordings["stacks"], f"{layout} {options} leaf")
        return [float(row[column]) for row in table("annotate", "-i", "-", "--strict", input=text)
                for column in ("percent", "blamed_percent")]

    assert costs("--stdio2") == pytest.approx(costs("--stdio"), abs=0.05)


def test_other_layouts_are_refused(recordings):
    data = recordings["stacks"]
    for text, cause in ((perf("report", data, "--stdio --hierarchy"), "--hierarchy"),
                        (run(need("perf"), "diff", data, data).stdout, "perf diff")):
        assert cause in hotlock("report", "-", input=text, status=1).stderr
