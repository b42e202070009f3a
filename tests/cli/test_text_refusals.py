"""Text that is no profile, or no longer one, is refused with its cause."""

import textwrap

import pytest

from support.tools import hotlock, table, total
from test_text_layouts import LAYOUTS, refusal, source, summary, xml

HEADER = """\
Received: from relay.example.net
 ([2001:db8::7]) with id 15.2.1; Mon, 5 Jan 2032
 10:00:00 +0000
X-Filter-Report: CIP:192.0.2.1;CTRY:;LANG:en;SCL 1
X-Diagnostics:
\t1;AB12;23:Zm9v 4
\t1;AB12;24:YmFy 5
Subject: locks;waits 2

"""


def test_a_mail_header_is_no_profile():
    assert "this is a mail" in refusal(HEADER + "Is it the lock?\n")
    rows = table("report", "-", "--strict", "--by", "symbol", input=HEADER + "main;spin 7\n")
    assert total(rows, "symbol") == {"spin": 7}


@pytest.mark.parametrize("field, cause", [
    ("Content-Transfer-Encoding: base64", "base64"), ("Content-Type: text/html", "HTML")])
def test_parts_of_a_mail_that_are_not_read(field, cause):
    assert cause in refusal(f"Subject: a profile\n{field}\n\nc3BpbiA3Cg==\n")


@pytest.mark.parametrize("text", [
    "    transactions:                        52000  (866.61 per sec.)\n"
    "    queries:                             832000 (13865.80 per sec.)\n",
    "scaling factor: 10\nlatency average = 0.412 ms\ntps = 19417.475728 (without connecting)\n",
    "fillseq      :       3.125 micros/op 320000 ops/sec;   35.4 MB/s\n",
    "Running 10s test\n  Latency   635.91us\nRequests/sec: 74886.53\n",
    "BenchmarkLock-8   \t 5000000\t       241 ns/op\n",
    "TPS by build\nmaster 50200\npadded 52200\nsharded 61000\n"])
def test_benchmarks_are_sent_to_diff(text):
    assert "hotlock-diff" in refusal(text)


@pytest.mark.parametrize("text", [
    "To build it:\n\ncd src;make -j 8\n",
    "It fails on [some] hosts; the last time was in 2031\n",
    "Counters\nreads 100\nwrites 200\nmisses 300\n",
    "latency:\n                  1200 (us)\n                  1900 (us)\n",
    "    rows:                     140000 read\n    rows:                      20000 written\n",
    "The symbols are\nffffffff81001000 T spin\nffffffff81002000 T scan\nffffffff81003000 t sort\n",
    "clients  gain\n  12.50 | master\n  14.25 | patched\n",
    "  1.50   times faster on x86\n  2.25   times faster on power\n",
    "{\n  next(); // 1\n  next(); // 2\n}\n",
    "1.2  Handle long rows\n                   Add a header file\n",
    "Starting\n2031.123456: checkpoint: done\n2032.123456: checkpoint: done\n",
    "Call Trace:\n ffffffff81001000 spin+0x12/0x30\n ffffffff81002000 scan+0x12/0x30\n",
    "1200.00 12.5% faster\n"])
def test_prose_with_numbers(text):
    assert "no profile found" in refusal(text)


def test_names_and_numbers_alone_are_read_with_a_warning():
    assert "hotlock-diff" in hotlock("report", "-", input="spin 7\nscan 5\n").stderr


def test_a_listing_without_figures():
    assert "perf annotate --stdio" in refusal(
        "Samples: 9 of event 'cycles'\nspin  /srv/server [Percent: local period]\n x  pause\n")


def test_utf16_that_is_damaged(tmp_path):
    (tmp_path / "text").write_bytes("main;spin 7\n".encode("utf-16") + b"\x00\xdca\x00")
    assert "UTF-16" in hotlock("report", tmp_path / "text", status=1).stderr


def test_figures_that_are_not_of_one_total():
    assert "no one total" in refusal("8 12.3456 ms\n16 14.2001 ms\n32 19.7702 ms\n")


@pytest.mark.parametrize("text", [
    "# Baseline  Delta Abs  Shared Object  Symbol\n    30.00%   -2.00%  server  [.] spin\n",
    "    30.00%   -2.00%  server  [.] spin\n    10.00%   +1.00%  server  [.] scan\n",
    "    30.00%            server  [.] spin\n              +1.00%  server  [.] scan\n",
    "              +1.00%  server  [.] scan\n    30.00%            server  [.] spin\n",
    "    30.00%   1.019380  server  [.] spin\n"])
def test_differences(text):
    assert "perf diff" in refusal(text)


@pytest.mark.parametrize("text", [
    "   9.00%  0.50%  server  [.] spin\n   1.00%  6.00%  server  [.] scan\n",
    "Before  After  Symbol\n  30.00%  20.00%  [.] spin\n  10.00%   8.00%  [.] scan\n",
    "   9.00%  0.50%  0.20%  server  [.] spin\n"])
def test_columns_that_nothing_explains(text):
    assert "heading" in refusal(text)


@pytest.mark.parametrize("layout", [
    layout for layout in LAYOUTS if layout not in (xml, source, summary)])
@pytest.mark.parametrize("has_heading", [True, False])
@pytest.mark.parametrize("quoting", ["", "> "])
def test_lost_line_breaks(layout, has_heading, quoting):
    heading, body = layout()
    lines = (heading * has_heading + body).splitlines()
    assert "line break" in refusal("I get: " + " ".join(quoting + line for line in lines))


@pytest.mark.parametrize("text", [
    "40.00%  server  [.] spin10.00%  server  [.] scan\n",
    "600.00 60.0% spin [kernel.kallsyms] 25.00 2.5% scan [kernel.kallsyms]\n",
    " 1.00 │ mov (%rdi),%rax 97.00 │ ↑ jne 10\n",
    " 1.00   mov (%rdi),%rax 97.00 ↑ jne 10\n",
    " 30.00% [k] spin     20.00% [k] spin\n 10.00% [k] scan      5.00% [k] scan\n"])
def test_other_rows_on_one_line(text):
    assert "line break" in refusal(text)


def test_a_table_of_branches():
    assert "branches" in refusal("# Overhead  Command  Source Symbol  Target Symbol\n"
                                 "   30.00%  server  [.] spin  [.] scan\n")


@pytest.mark.parametrize("width", [60, 72, 80, 200])
@pytest.mark.parametrize("heading, row", [
    ("# Overhead Command Shared Object Symbol ", "{0:.2f}% server server [.] function_{0} "),
    ("", "{0:.2f}% server server [.] function_{0} "),
    ("samples % image name symbol name ", "{0}00 {0:.4f} server function_{0} "),
    ("", "main;serve;function_{0} {0} ")])
def test_a_refilled_paragraph(heading, row, width):
    text = heading + "".join(row.format(share) for share in range(12, 0, -1))
    assert "line break" in refusal(textwrap.fill(text, width))
