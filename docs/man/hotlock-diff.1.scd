hotlock-diff(1)

# NAME

hotlock-diff - compare profiles and throughput across variants, allowing for noise

# SYNOPSIS

*hotlock-diff* [_option_...] _variant_ _variant_...

*hotlock-diff* [_option_...] _sweep-directory_

*hotlock-diff* [_option_...] _text-file_

*hotlock-diff* [_option_...]

# DESCRIPTION

Compares each variant with the first. A _variant_ is a file in any format that
*hotlock-report*(1) reads, a directory of repeated runs, or _name_*=*either. The
*.txt* file with a run's stem is its benchmark's output, which gives the
throughput, the transaction count, and any figures of *perf stat* and *vmstat*.
_file_*@*_from_,_until_ is a window of a file's time, as in perf.data@3s,5s.

A sole argument is a directory that *hotlock-sweep*(1) wrote, or a file of
pasted throughput: lines such as "master-64 tps = 1234.5", or a table of
variants and client counts. It may also be a mail with several profiles, which
are then the variants. *-* is standard input.

With no argument, _perf.data_ is compared with _perf.data.old_. These are the
last two recordings that were made in this directory.

Runs that did not finish, and second copies of a run, are left out with a warning.

Each row has the change, its 95% interval and a verdict:

*higher*, *lower*
	Confirmed by repeated runs on both sides, allowing for the number of rows.

*unconfirmed*
	Beyond sampling error, but one side has only one run.

*unresolved*
	These runs cannot tell.

Rows match by name, without suffixes such as *.isra.0* and *.cold*. A function's
code is marked *same*, *moved* or *changed*.

# OPTIONS

*-s*, *--by*, *--sort* _key_,...
	Compares by these keys of *hotlock-report*(1). The default is *symbol*.

*--per* *share*|*txn*|*second*
	The unit of cost. The default is *second* for windows of time, *txn* if every
	run has a transaction count for the time that it recorded, and else *share*.

*--interval* _seconds_
	The length of a slice, for the key *time*.

*--baseline* _name_
	Compares with this variant, not the first.

*--at* _parameter_*=*_value_
	Compares profiles only at these points of a sweep. May be repeated.

*--alias* _old_*=*_new_
	Counts the name _old_ as _new_. May be repeated.

*--group* _name_*=*_pattern_
	Adds up the rows that match as one. _pattern_ is wildcards joined by *|* or a
	comma, or a regular expression. May be repeated.

*--annotate* _symbol_
	Aligns the function's instructions, ignoring addresses and registers, and
	shows their blamed costs side by side. *--full* unfolds cold stretches, and
	*--syntax* chooses *att* or *intel*.

*--fail-if* _percent_
	Exits with 3 if a cost is confirmed higher, or throughput confirmed lower, by
	more than this. Exits with 1, and says why, if the runs cannot tell.

*--count-pattern* _regex_, *--tps-pattern* _regex_
	Finds the transaction count or the throughput in the output of a benchmark
	other than pgbench, lockbench, sysbench, HammerDB and db_bench. The first
	group is the number.

*--inline*
	Shows inlined functions as frames.

*--raw*
	Counts lines where samples fell, not by blame.

The filters and the options for locks, input, symbols and output are in *hotlock*(7).

# EXIT STATUS

0 when done, 1 if the comparison could not be made or *--fail-if* could not
judge, 2 for wrong usage, and 3 if the threshold of *--fail-if* was crossed.

# EXAMPLES

Compare two builds, counting a split lock as one:

	hotlock-diff master/ patch/ --group 'acquire=\*LockAcquire'

See the hot functions of a sweep at one client count:

	hotlock-diff sweep --at clients=64

# SEE ALSO

*hotlock*(7), *hotlock-report*(1), *hotlock-sweep*(1), and _docs/diff.md_ for
the columns and the method.
