hotlock-report(1)

# NAME

hotlock-report - show hot functions, and the loads and locks that they wait on

# SYNOPSIS

*hotlock-report* [_option_...] [_file_...]

# DESCRIPTION

With no options, prints an overview of _perf.data_: what was recorded, the hot
functions, the instructions that they wait on, and the locks. Several files add
up. Percentages are weighted by period.

# OPTIONS

*-i*, *--input* _file_
	Read _file_, as an argument does.

*-s*, *--by* _key_,...
	Group by up to eight keys. The event is always one.

*--callers*
	For each of the hottest functions, or for those of *--symbol*, show a tree of
	its callers.

*--callees*
	Show the call tree from the top, or from the functions of *--symbol*.

*--depth* _n_
	Show _n_ levels of a tree; 0 is all.

*--percent-limit* _p_
	Hide the branches of a tree below _p_ per cent (0.5).

*--inline*
	Show inlined functions as frames of their own.

*--raw*
	Count lines where samples fell, not by blame.

*--syntax* att|intel
	How x86 instructions are written.

*--suggest*
	Print the commands for recording that this machine supports.

*hotlock*(7) has the filters, and the options for locks, input, symbols and output.

# KEYS

These count samples where they fell:

*comm*, *pid*, *tid*, *cpu*
	Who ran, and where.

*role*
	What a PostgreSQL process is for, such as _backend_. It takes
	*hotlock-record*(1).

*image*, *symbol*
	The binary, and the function. For a wait, where the program slept.

*caller*, *stack*
	The nearest caller, or all of them, outermost first.

*level*
	The cache level of a memory sample, with its mean _latency_.

These count samples by what they are blamed on:

*line*, *stall*, *field*
	The source line, the instruction, and the struct member that it touches.

*lock*, *cacheline*
	The lock, and the line of data with its _sharing_.

*partition*
	Which lock of a named array.

Time asleep also has:

*reason*
	Why a thread was off the CPU.

# SEE ALSO

*hotlock*(7), *hotlock-annotate*(1), *hotlock-diff*(1)
