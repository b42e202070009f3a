hotlock-pack(1)

# NAME

hotlock-pack - keep a profile for use without its binaries

# SYNOPSIS

*hotlock-pack* [_option_...] [_file_...] *-o* _out.hotlock_

# DESCRIPTION

Writes a pack: one SQLite file from which the other commands give the same
tables on any machine, except that time is kept in slices. The input is
_perf.data_, or every _file_ added up.

A pack has the profile's counts and stacks, and the symbols, code, lines, struct
fields and lock addresses that they refer to. It also has the benchmark's
figures from the _.txt_ file beside the profile.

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
