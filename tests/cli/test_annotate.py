"""hotlock-annotate: choosing functions, and showing them."""

import re

from support.oracle import instructions
from support.perfdata import Recording
from support.tools import PROGRAMS, compile_program, hotlock, run, table, total


def test_rows_are_objdumps_instructions(calls, calls_recording):
    rows = table("annotate", "-i", calls_recording, "leaf")
    listed = [address for address, _ in instructions(calls)["leaf"]]
    assert [int(row["address"], 16) for row in rows] == listed[:len(rows)]
    assert rows[-1]["instruction"].startswith("ret") and rows[0]["file"].endswith("calls.c")
    in_report = total(table("report", calls_recording, "--by", "symbol"), "symbol")["leaf"]
    assert total(rows, "symbol") == {"leaf": in_report}


def test_syntax(calls_recording):
    att, intel = (hotlock("annotate", "-i", calls_recording, "leaf", "--syntax", syntax).stdout
                  for syntax in ("att", "intel"))
    assert "(%rip)" in att and "[rip" in intel and "%r" not in intel
    assert "sink += count;" in att


def test_an_unknown_name_gets_near_matches(calls_recording):
    error = hotlock("annotate", "-i", calls_recording, "Laef", status=1).stderr
    assert re.search("no function named 'Laef'.*near matches: .*leaf", error)


def test_cold_stretches_are_folded(tmp_path, calls):
    code = instructions(calls)["main"]
    index = next(i for i, (_, text) in enumerate(code) if "(%rsi)" in text)
    recording = Recording()
    recording.load(calls)
    recording.sample(code[index + 1][0], 10)
    data = recording.save(tmp_path / "data")
    folded = hotlock("annotate", "-i", data, env={"LC_ALL": "C.UTF-8"}).stdout
    assert re.search(rf"100\.00% +┌> +{code[index][0]:x}", folded)
    assert re.search(rf"100\.00% +└─ +{code[index + 1][0]:x}", folded)
    assert re.search(r"\.\.\. \d+ instructions", folded) and f"{code[0][0]:x}  push" not in folded
    full = hotlock("annotate", "-i", data, "--full").stdout
    assert " instructions, " not in full and f"{code[0][0]:x}  push" in full


def test_two_static_functions_of_one_name(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.c").write_text(
            f"static __attribute__((noipa)) int twin(int *p) {{ return *p + '{name}'; }}\n"
            f"int {'main' if name == 'a' else 'other'}(void) {{ return twin(0) + 1; }}\n")
    program = compile_program(tmp_path / "twins", tmp_path / "a.c", tmp_path / "b.c")
    recording = Recording()
    recording.load(program)
    addresses = [int(line.split()[0], 16) for line in run("nm", program).stdout.splitlines()
                 if line.endswith(" twin")]
    for count, address in enumerate(addresses, 1):
        recording.sample(address + 2, count)
    data = recording.save(tmp_path / "data")
    rows = table("annotate", "-i", data, "twin")
    assert total(rows, "file") == {str(tmp_path / "a.c"): 1, str(tmp_path / "b.c"): 2}
    text = hotlock("annotate", "-i", data, "twin").stdout
    assert all(f"twin ({name}.c) at {address:x}" in text for name, address in zip("ab", addresses))


def test_a_function_of_a_rebuilt_binary_is_not_said_to_lack_samples(tmp_path):
    program = compile_program(tmp_path / "calls", PROGRAMS / "calls.c")
    recording = Recording()
    recording.load(program)
    recording.lost(5)
    recording.sample(instructions(program)["leaf"][1][0])
    data = recording.save(tmp_path / "data")
    compile_program(program, PROGRAMS / "calls.c", "-O1")
    for names in (["leaf"], []):
        error = hotlock("annotate", "-i", data, *names, status=1).stderr
        assert f"{program} is another build" in error and "has samples" not in error


def test_code_that_no_function_holds(tmp_path, calls):
    """Stripping leaves the start-up stubs with neither a symbol nor an .eh_frame entry."""
    stub = instructions(calls)["__do_global_dtors_aux"][0][0]
    run("strip", calls, "-o", tmp_path / "stripped")
    recording = Recording()
    recording.load(tmp_path / "stripped")
    recording.sample(stub, 2)
    data = recording.save(tmp_path / "data")
    [row] = table("annotate", "-i", data, "--limit", 0)
    assert (row["symbol"], int(row["address"], 16), row["samples"]) == ("", stub, "2")
    assert row["doubt"] == "no known function holds this address"
    text = hotlock("annotate", "-i", data).stdout
    assert "No known function" in text and "--binary" not in text
