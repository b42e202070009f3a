hotlock-browse(1)

# NAME

hotlock-browse - explore a profile in the terminal

# SYNOPSIS

*hotlock-browse* [_option_...] [_file_...]

# DESCRIPTION

Opens the overview of *hotlock-report*(1) for _perf.data_, or for any input that
it reads. Enter goes down from a lock to its holders and waiters, and from a
holder or a function to its code. *q* goes back, and *?* lists all the keys.

# OPTIONS

*-i*, *--input* _file_
	Read _file_, as an argument does.

*--limit* _n_
	Show _n_ rows of each table; 0 is all.

*--interval* _seconds_
	The length of a slice of time.

*--inline*
	Show inlined functions as frames.

*--syntax* att|intel
	Write x86 instructions this way.

*--no-source*
	Leave out all source text.

The filters, and the options for locks, input and symbols, are in *hotlock*(7).

# FILES

_hotlock-1.txt_, _hotlock-2.txt_, ...
	The key *P* saves the screen in the current directory, under the first of
	these names that is free.

# EXIT STATUS

0 after *q* or Ctrl-C, 1 if the input cannot be read or there is no terminal, and
2 for wrong usage.

# SEE ALSO

*hotlock*(7), *hotlock-top*(1), and _docs/browse.md_ for the screens and keys.
