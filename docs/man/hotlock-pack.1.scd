hotlock-pack(1)

# NAME

hotlock-pack - keep a profile for use without its binaries

# SYNOPSIS

*hotlock-pack* [_option_...] [_file_...] *-o* _out.hotlock_

# DESCRIPTION

Writes one SQLite file with the counts and stacks of _perf.data_, or of each
_file_ added up, and with the symbols, code, lines, struct fields and lock
addresses that they touch. It also takes the benchmark's figures from the _.txt_
file beside the profile. Every other command then gives the same tables from the
pack on any machine, except that time is kept in slices.

A pack holds machine code and paths, the host's name, and source text around
sampled lines. It never holds a command line, or the stack memory or registers
of a sample.

# OPTIONS

*-o*, *--output* _file_
	Where the pack goes. It is written only if it can be read back whole.

*-i*, *--input* _file_
	Read _file_, as an argument does.

*--interval* _seconds_
	Keep time in slices of this length. By default there are up to 128.

*--no-source*
	Leave out all source text. File names, line numbers and the names of fields
	and variables stay.

*--lock-catalogue* _file_
	More lock functions. A pack keeps no registers, so the addresses of their
	locks can be found only while packing.

*--count-pattern* _regex_, *--tps-pattern* _regex_
	Find the figures in the output of another benchmark, as in *hotlock-diff*(1).

*hotlock*(7) has *--time*, and the options for input and symbols.

# SEE ALSO

*hotlock*(7), *hotlock-sweep*(1)
