hotlock(7)

# NAME

hotlock - find the loads and locks that a server waits on, and compare builds

# DESCRIPTION

After *hotlock-record*(1) or *perf record*, *hotlock-report*(1) shows the hot
functions and what they wait on, *hotlock-annotate*(1) shows their code, and
*hotlock-diff*(1) tells whether a variant is better. *hotlock-sweep*(1) runs the
experiment, and *hotlock-pack*(1) keeps a profile for use without its binaries.
*hotlock-browse*(1) explores a profile in the terminal, and *hotlock-top*(1) a
running server. *hotlock*(1) lists the commands, and this page has what they share.

An input is a perf.data file, stream or directory, a pack, or text from
opreport, opannotate, perf report, perf annotate or perf script, or folded
stacks. Its format is found from its content, and *-* is standard input.

# FILTERS

Each takes a list with commas, and may be repeated. Names may use *\** and *?*.

*-c*, *--comm* _name_; *--pid* _n_; *--tid* _n_; *-C*, *--cpu* _n_
	Choose samples by who ran and where. Numbers may be ranges, as in 0-3.
	Percentages are then of the samples that were chosen.

*--time* _from_,_until_
	The same, by time: from the start of the recording, as in 3s,5s; or
	percentages of it, as in 10%,90%; or seconds as perf script prints them.
	Either end may be left out.

*-e*, *--event* _name_
	Choose events. _cycles_ also means _cycles:ppp_. Time asleep is _wait_.
	Time in critical sections is _held_, and the waiting that it causes is
	_blocking_.

*-d*, *--image* _name_; *-S*, *--symbol* _name_; *--caller* _name_
	Choose rows by where a sample fell, or by any function further up its stack.
	Percentages stay those of the whole.

*--lock* _name_; *--reason* _reason_
	The same, by a lock's label, or by why a thread was off the CPU: _lock_,
	_condition_, _io_, _idle_, _preempted_ or _other_.

# LOCKS

These are for *hotlock-report*, *hotlock-browse*, *hotlock-top* and *hotlock-diff*.

*--line-size* _bytes_
	The size of a cache line (64). 128 covers POWER and adjacent-line prefetch.

*--lock-names* _file_
	Names for ranges of addresses that hold locks.

*--lock-catalogue* _file_
	More lock functions, beside those that are built in.

# INPUT

*--table* _n_
	Read the _n_\th table of a mail that has several.

*--strict*
	Fail if any part of an input cannot be read. Otherwise the rest is used, with
	a warning that counts the loss.

*-j*, *--jobs* _n_
	Use _n_ threads. The default is one for each processor, up to 8. Results do
	not depend on it.

# FINDING SYMBOLS

A file whose build id differs from the recorded one is never used.

*--binary* _file_
	Try _file_ first for whichever recorded binary it fits. May be repeated.

*--symfs* _directory_
	Look for binaries and debug files below _directory_.

*--source-map* _old_=_new_
	Look in _new_ for source that was compiled in _old_. May be repeated.

*-k*, *--vmlinux* _file_
	Take the kernel's symbols, lines and code from _file_.

*--kallsyms* _file_
	Take the kernel's symbols from a saved /proc/kallsyms.

*-v*, *--verbose*
	Say for each binary where its symbols came from, or why there are none.

# OUTPUT

Results go to standard output, and warnings to standard error.

*--format* _format_
	_text_, _markdown_ and _html_ are for people. _tsv_ and _csv_ are one header
	line and then rows, _json_ has every table, and _pprof_ and _folded_ are
	for other profilers.

*-o*, *--output* _file_
	Write to _file_, whole or not at all. An input is never overwritten.

*--limit* _n_
	Show _n_ rows of each event, or _n_ functions in *hotlock-annotate*; 0 is
	all. People get the top few by default, and machines all.

*--width* _n_
	Fit text into _n_ columns of ASCII. 72 suits mail.

*--no-source*
	Leave out all source text. File names, line numbers and fields stay.

*--no-pager*
	Never start a pager.

*--version*, *-h*, *--help*
	Show the version, or the options.

# FLAGS OF PERF

perf's spellings work too: *--sort*, *--stdio*, *--stdio2*, *--comms*, *--dsos*,
*--symbols*, *-M*, *--time-quantum*, *--no-inline*, and the keys _dso_, _sym_ and
_srcline_. *hotlock-report*(1) has *--children*, *-g* and *-n*.

These ask for what is done anyway, and change nothing: *-f*, *--header*,
*--group*, *--demangle*, *--source*, *--percentage absolute*, and annotate's *-l*.
Other common flags of perf, such as *--tui* and *-F*, are refused with a line that
says what to use instead.

# ENVIRONMENT

*PAGER*, *NO_COLOR*
	A pager, colour and a progress bar are used only on a terminal.

*DEBUGINFOD_URLS*
	Servers to ask for debug files. Without it hotlock uses no network.

*PERF_BUILDID_DIR*
	perf's cache of binaries; by default _~/.debug_.

*TMPDIR*
	Where piped input is kept while it is read, and the recordings of
	*hotlock-top*.

# EXIT STATUS

0 if done, 1 if it could not be done, 2 for wrong usage, and 3 if a *--fail-if*
threshold was crossed.

# SEE ALSO

*hotlock*(1), *libhotlock*(3), *perf-record*(1)
