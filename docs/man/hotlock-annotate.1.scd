hotlock-annotate(1)

# NAME

hotlock-annotate - show a function's code, and what each sample waited for

# SYNOPSIS

*hotlock-annotate* [_option_...] [_file_...] [_symbol_...]

# DESCRIPTION

A sample lands after the slow instruction. For each _symbol_, or for the three
hottest functions, this explains the stalls that matter and then lists source
and instructions with two columns: _raw_, where samples fell, and _blamed_,
what they waited for. Each is a percentage of the function. An arrow joins a hot
sample to what it waited for, and *?* marks blame that is uncertain. If the
recording has registers, each stall also has its _cause_ and the _evidence_ for it.

A _symbol_ may use *\** and *?*, and also means its clones and parts, such as
_symbol_.cold. Static functions of one name are all shown. Formats for machines
have a row for each instruction, and without a _symbol_ cover every function
that has samples.

The input is _perf.data_, or each _file_. An argument is a _file_ if it exists and
has a dot, a slash or a hyphen in it, and *-i* is not given.

# OPTIONS

*-i*, *--input* _file_
	Read _file_ in place of _perf.data_. Several add up.

*--full*
	Show cold stretches too.

*--percent-limit* _p_
	Call an instruction cold below _p_ per cent of its function (0.5).

*--syntax* att|intel
	How x86 instructions are written.

*--type* _name_
	Show a struct's layout, its cache lines, and the time and threads on each
	member, in place of functions. A C++ name may be qualified, as in Index::Node.
	Telling whether threads touch the same object needs data addresses.

*--line-size* _bytes_
	The size of a cache line (64).

*hotlock*(7) has the filters, and the options for input, symbols and output.

# SEE ALSO

*hotlock*(7), *hotlock-report*(1)
