hotlock-report(1)

# NAME

hotlock-report - show hot functions, and the loads and locks that they wait on

# SYNOPSIS

*hotlock-report* [_option_...] [_file_...]

# DESCRIPTION

With no options, prints an overview of _perf.data_: what was recorded, how the
threads spent their time, the locks and who held them, the hot functions, and
the instructions that they wait on. Several files add up. Percentages are weighted by period.

# OPTIONS

*-i*, *--input* _file_
	Read _file_, as an argument does.

*-s*, *--by* _key_,...
	Group by up to eight keys. The event is always one.

*--interval* _seconds_
	The length of a slice of time, as in 0.5 or 20ms.

*--callers* [_function_]
	Show a tree of the callers of _function_, of the functions of *--symbol*, or
	of each of the hottest. If the next word names a file that may be a profile,
	that is read instead. *--callers=*_function_ always means a function.

*--callees* [_function_]
	Show the call tree from _function_, from the functions of *--symbol*, or from
	the top.

*--children*
	List the functions by their _total_: the samples that fell in them or in
	anything that they called. Recursion counts once. *--symbol* and *--image*
	choose rows of this list.

*--no-children*
	List the functions by their own samples, as *--by image,symbol* does.

*-g*, *--call-graph* [_mode_]
	Show a tree. _mode_ is a list as in *perf-report*(1), such as
	graph,0.5,caller. The order _callee_ means *--callers*, and _caller_ (or *-G*)
	means *--callees*. Without an order it is *--callers*, or with *--children*
	it is *--callees*. A number is *--percent-limit*, _count_ is *-n*, _flat_ and
	_folded_ are *--by stack*, and _none_ gives a list of functions.

*-n*, *--show-nr-samples*
	Show counts of samples beside the percentages of a tree, or of *--children*.

*--depth* _n_
	Show _n_ levels of a tree; 0 is all.

*--percent-limit* _p_
	Hide the branches of a tree below _p_ per cent (0.5), or the rows of
	*--children* (0).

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

*time*
	The start of a slice, in seconds from the start of the recording.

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
	The source line, the instruction, and the member, array or variable that it
	touches. A field is _[no access]_ for other time, _[unknown code]_ where there
	are no instructions, and empty for an access with no name.

*cause*
	Why that access is slow: _spread_ over much memory, _shared_ with a writer,
	_compact_ or _sequential_. It needs registers or memory samples. The key
	*stall* has it as a column, with its _evidence_.

*lock*, *cacheline*
	The lock, and the line of data with its _sharing_.

*partition*
	Which lock of a named array.

Time asleep also has:

*reason*
	Why a thread was off the CPU; for _held_ and _blocking_, the holder's state.

The events _held_ and _blocking_ also have:

*holder*
	The function whose critical section it is, with what it was _doing_.

# SEE ALSO

*hotlock*(7), *hotlock-annotate*(1), *hotlock-diff*(1)
