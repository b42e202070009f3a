"""Text as people paste it: from perf's browser, into Markdown, and two excerpts in a row."""

import textwrap

import pytest

from support.tools import hotlock, table, total


def rows(*shares, children=""):
    return "".join(f"  {children}{percent:6.2f}%  server  server  [.] {symbol}\n"
                   for symbol, percent in shares)


def read(text, *options, column="percent"):
    return total(table("report", "-", "--strict", "--by", "symbol", *options, input=text),
                 "symbol", column)


def complaint(text):
    return hotlock("report", "-", "--strict", "--by", "symbol", input=text, status=1).stderr


@pytest.mark.parametrize("between", ["patched:\n", "\npatched:\n", "\nAnd with it:\n\n"])
@pytest.mark.parametrize("after", [{"spin": 50, "scan": 20}, {"scan": 8, "spin": 2}])
@pytest.mark.parametrize("children", ["", " 90.00%  "])
def test_before_and_after_are_not_added_up(between, after, children):
    before = {"spin": 30, "scan": 10}
    text = between.join(rows(*shares.items(), children=children) for shares in (before, after))
    assert "has 2 tables" in complaint(text)
    assert (read(text, "--table", 1), read(text, "--table", 2)) == (before, after)


@pytest.mark.parametrize("between, after", [
    ("\npatched:\n", {"sort": 8, "take": 2}),
    ("\nWith the patch, I get\n", {"sort": 8, "spin": 2})])
def test_a_second_table_that_starts_lower(between, after):
    text = rows(("spin", 30), ("scan", 10)) + between + rows(*after.items())
    assert read(text, "--table", 2) == after


@pytest.mark.parametrize("between", ["", "\n", "and the other way:\n"])
@pytest.mark.parametrize("heading", ["", "  Children  Self  Command  Shared Object  Symbol\n"])
def test_tables_with_and_without_children(heading, between):
    tree = "   - 60.00% main\n        40.00% serve\n"
    children = rows(("main", 1), children="-  95.00% ") + tree + between
    flat = rows(("spin", 35), children="- ") + tree + between
    assert read(heading + children + flat, "--table", 2) == {"spin": 35}
    assert read(heading + children + flat, "--table", 1) == {"main": 1}
    assert read(flat + children, "--table", 2) == {"main": 1}


@pytest.mark.parametrize("heading, event", [
    ("", ""),
    ("   PerfTop:  900 irqs/sec  kernel:60.0%  exact:  0.0% [4000Hz cycles],  (all, 4 CPUs)\n"
     + "-" * 70 + "\n\n", "cycles"),
    ("   PerfTop:  900 irqs/sec  kernel:60.0%  exact:  0.0% lost: 0/0 drop:\n"
     "0/0 [cpu-clock],  (all, 4 CPUs)\n" + "-" * 70 + "\n", "cpu-clock")])
@pytest.mark.parametrize("body", [
    "  60.00%  [kernel]  [k] spin\n   2.50%  libc.so.6  [.] scan\n",
    "   samples  pcnt function  DSO\n   _______ _____ ________ _____\n\n"
    "    600.00 60.0% spin     [kernel.kallsyms]\n     25.00  2.5% scan     server\n",
    "    600.00 60.0% spin     [kernel.kallsyms]\n     25.00  2.5% scan     /lib/libc.so.6\n",
    "   samples  pcnt function\nDSO\n    600.00 60.0% spin\n/boot/vmlinux\n     25.00  2.5% scan\n",
    "   samples    pcnt   kernel function\n    600.00 - 60.0% : spin\n     25.00 -  2.5% : scan\n"])
def test_perf_top(heading, event, body):
    got = table("report", "-", "--strict", "--by", "symbol", input=heading + body)
    assert [(row["event"], row["symbol"], row["samples"], float(row["percent"])) for row in got] \
        == [(event, "spin", "", 60), (event, "scan", "", 2.5)]
    assert "has 2 tables" in complaint(2 * (heading + body + "\n"))


@pytest.mark.parametrize("count, samples, summary", [
    ("40K", (1000, 9000), "percentages of cycles"), ("40K", (1000, 500), "percentages of cycles"),
    ("10K", (1000, 500), "10,000 samples"), ("40000", (1000, 9000), "40,000 samples")])
def test_a_total_is_given_only_if_it_is_known(count, samples, summary):
    text = (f"# Samples: {count} of event 'cycles'\n# Overhead  Samples  Symbol\n"
            f"  10.00%  {samples[0]}  [.] spin\n   5.00%  {samples[1]}  [.] scan\n")
    assert summary in hotlock("report", "-", "--by", "symbol", input=text).stdout
    assert read(text) == {"spin": 10, "scan": 5}
    assert read(text, column="samples") == dict(zip(("spin", "scan"), samples))


@pytest.mark.parametrize("task", ["server 77 cycles:", "server 77 [001] 12.000345: 1000 cycles:"])
@pytest.mark.parametrize("indent", ["", " ", "    "])
def test_script_that_lost_its_tabs(task, indent):
    stacks = [("ffffffff81001000 spin ([kernel.kallsyms])", "401200 main (/srv/server)"),
              ("401100 scan+0x1c (/srv/server)", "7f0000001000 start (/lib/libc.so.6)")]
    text = "\n".join(f"{task}\n{indent}{leaf}\n{indent}{caller}\n" for leaf, caller in stacks)
    got = table("report", "-", "--strict", "--by", "symbol,caller", input=text)
    assert {(row["symbol"], row["caller"], row["samples"]) for row in got} == {
        ("spin", "main", "1"), ("scan", "start", "1")}


def test_labelled_folded_stacks_are_not_added_up():
    text = "master:\nmain;spin 7\npatched:\nmain;spin 2\n"
    assert read(text, "--table", 2, column="samples") == {"spin": 2}


def test_utf16_with_a_character_astride_the_first_mebibyte(tmp_path):
    name = "\U0001d11e"
    start = "main;" + "a" * ((1 << 19) - 8) + ";"
    (tmp_path / "text").write_text(f"{start}{name} 7\nmain;scan 5\n", encoding="utf-16")
    got = total(table("report", tmp_path / "text", "--strict", "--by", "symbol"), "symbol")
    assert got == {name: 7, "scan": 5}


def test_a_remark_does_not_end_a_table():
    text = rows(("spin", 30)) + "\nThat is the lock.\n\n" + rows(("scan", 10))
    assert read(text) == {"spin": 30, "scan": 10}


def test_shares_of_more_than_everything():
    assert "add up to 170%" in complaint(rows(("main", 90), ("serve", 80)))


@pytest.mark.parametrize("text", [
    "  30.00%  server  [.] spin◆\n  10.00%  server  [.] scan ▒\n",
    "```  30.00%  server  [.] spin\n  10.00%  server  [.] scan```\n",
    "-  30.00%  server  [.] spin\n     0\n     take\n+  10.00%  server  [.] scan\n",
    "\033[H\033[2J  30.00%  server  [.] spin\n  10.00%  server  [.] scan\n",
    "-  30.00%  server  [.] spin\n   - spin\n      + 60.00% take\n      - 40.00% give\n"
    "           main\n+  10.00%  server  [.] scan\n"])
def test_browser_and_markdown(text):
    assert read(text) == {"spin": 30, "scan": 10}


@pytest.mark.parametrize("text, line", [
    ("I get: " + rows(("spin", 30), ("scan", 10)), 1),
    ("I get: 2000  20.0000  server  spin\n1000  10.0000  server  scan\n", 1),
    ("2000  20.0000  server  spin\n1500  15.0000  server  take\n1200  12.0000  server  give\n"
     "1000  10.0000  server  scan 500  5.0000  server  sort\n", 4),
    (rows(("spin", 30), ("take", 20), ("give", 15), ("scan 5.00% server server [.] sort", 10)), 4),
    ("main; operator new; malloc 7\nmain;scan 5\n", 1),
    ("main;spin 7\nmain;scan 5\nmain;sl", 3)])
def test_no_row_is_dropped_in_silence(text, line):
    assert f"line {line}: cannot read this row" in complaint(text)


@pytest.mark.parametrize("text, first", [
    ("main; serve; spin 7\nmain;scan 5\n", "spin"),
    ("main; spin 7\nmain; scan 5\n", "spin"),
    ("main;hash<[u8; 32]> 7\nmain;scan 5\n", "hash<[u8; 32]>"),
    ("main;Ljava/lang/String;::hash 7\nmain;scan 5\n", "Ljava/lang/String;::hash"),
    ("It is slower than\nwith 16\n\nspin 7\nmain;scan 5\n", "spin"),
    ("It is slower than\nwith 16\n\nmain;spin 7\nmain;scan 5\n", "spin")])
def test_folded(text, first):
    assert read(text, column="samples") == {first: 7, "scan": 5}


@pytest.mark.parametrize("address", ["11e0", "ffffffff810011e0"])
def test_a_listing_from_perfs_own_disassembler(address):
    text = (" Percent |      Source code & Disassembly of server for cycles (4 samples)\n"
            f"         : 0                0x{address} <spin>:\n"
            f"  100.00 :   {address}:       pause\n")
    assert read(text) == {"spin": 100}


def wrapped(text, width):
    return "".join(textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) + "\n"
                   for line in text.splitlines())


@pytest.mark.parametrize("quoting", ["", "> "])
def test_script_wrapped_before_its_addresses(quoting):
    text = "".join(f"{quoting}          server  4711  5821.10264{at}:     666666 cpu-clock:  "
                   f"{address:>16} {symbol}+0x72 (server)\n" for at, (address, symbol) in enumerate(
                       [("ffffffff823c7d52", "spin"), ("7fdb5b81a65a", "scan")] * 2))
    assert read(wrapped(text, 66), column="samples") == {"spin": 2, "scan": 2}


@pytest.mark.parametrize("width", range(72, 79))
def test_wrapped_templates(width):
    string = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"
    shares = {f"std::vector<{string}, std::allocator<{string} > >::at": 30,
              f"a_long_namespace::operator< <{string} >": 20, "main": 10}
    text = "".join(f"{rows(row)}            |\n            ---{row[0]}\n"
                   f"               {string}::compare\n               main\n\n"
                   for row in shares.items())
    assert read(wrapped(text, width)) == shares


def test_a_template_that_was_quoted_and_then_wrapped():
    text = (">  30.00%  server  [.]\nstd::vector<int, std::allocator<int>\n>::at\n"
            ">  10.00%  server  [.] scan\n")
    assert read(text) == {"std::vector<int, std::allocator<int> >::at": 30, "scan": 10}


def test_folded_rows_of_one_frame_with_spaces(tmp_path):
    rows = {"[vdso] (tgid:7 range:0x1-0x2)": 2, "plain": 3, "long Main.sum(int[], int)": 5,
            "void Main.run()": 7}
    (tmp_path / "stacks").write_text("".join(f"{name} {count}\n" for name, count in rows.items()))
    assert total(table("report", tmp_path / "stacks", "--by", "symbol"), "symbol") == rows
