libhotlock(3)

# NAME

libhotlock - the tables of the hotlock commands, from C

# SYNOPSIS

```
#include <hotlock.h>

cc program.c $(pkg-config --cflags --libs hotlock)
```

# DESCRIPTION

_hotlock.h_ documents each function. A program takes five steps:

. *hl_options_new*() and *hl_options_set*(), with the long names and the values
  of the command line.
. *hl_profile_open*(), which keeps only what those options need.
. *hl_query*() for the tables of *hotlock-report*(1) or *hotlock-annotate*(1).
  *hl_diff*() takes the place of the last two steps for *hotlock-diff*(1).
. *hl_result_table*(), *hl_table_text*() and *hl_table_number*() to read cells
  by column name, or *hl_result_write*() to write them in any format.
. The free function of each handle.

A few options have no flag:

*view*
	_table_, _callers_, _callees_, _children_ or _annotate_.

*function*
	A function to annotate, or to start a tree from. May be repeated.

*root*
	Patterns for the functions that a tree starts from, as in *--callers* _function_.

*where*
	_key_=_value_: only the samples of a row that has this cell, with no patterns.
	May be repeated.

*exact*
	Functions are named in full, with no patterns.

*name*
	What to call an input in messages. Give one for each input.

*keep-all*
	Open a profile so that it can answer any query, or be given to *hl_pack*().

*for-pack*
	Open a profile only to give it to *hl_pack*(). A large one then takes far less
	memory than with *keep-all*.

*color*, *unicode*, *terminal-width*
	What the terminal can show. Text is otherwise plain ASCII of any width.

*scrolls*
	Text will be shown where it can scroll sideways, so wide tables stay whole.

# SHOWING TEXT

*hl_result_text*() gives the lines of the format _text_, for a program that draws
them itself, as *hotlock-browse*(1) does. *hl_text_where*() gives the values of
*where* that choose a line's samples, for the next query. *hl_text_fact*() gives
these facts, where a line has them:

*tone*
	_plain_, _faint_, _hot_, _good_, _bad_, _title_, _heading_ or _source_.

*part*
	The name of the line's table, or _summary_.

*function*, *event*
	What the row is about, as the options of those names take it.

*depth*
	How far a row of a tree is from its root.

*address*, *blamed*
	An instruction's address, and its percentage of the function.

*target*, *callee*
	The address that the line points to, or the function that it calls.

*time*
	The row's stretch of time, as the option takes it.

*state*
	The state of threads that a strip shows.

Facts are not escaped. Pass one through *hl_printable*() before you show it.

# SEVERAL QUESTIONS

A profile answers any number of queries, each as if it had just been opened.
Warnings belong to one result.

These options say how to read, so they count when the profile is opened: *time*,
*table*, *binary*, *symfs*, *source-map*, *vmlinux* and *kallsyms*. A query may
repeat them or leave them out. One that gives another value is refused, as is
one that needs what the profile did not keep.

*lock-catalogue* decides which registers are read as a lock's address. On a
recording that has registers, a query about locks or cache lines is refused
unless it has the catalogues that the profile was opened with.

# RECORDING

The *hl_plan* functions choose the options of *perf record* for a process, and
add what they learn of it to the finished file. *hotlock-record*(1) is made of
them. The library never starts perf itself.

# ERRORS

A function that fails returns NULL or false, and gives an *hl_error* with a
message of one line. Warnings come with the result. The library never prints.

With *fail-if*, a variant has passed only if *hl_result_crossed_threshold*() is
false and *hl_result_undecided*() is NULL.

# ENVIRONMENT

*LIBPFM_ENCODE_INACTIVE*
	Set it to 1 before the first profile is opened, as the commands do, to have
	raw x86 event codes named for other CPUs than the host's. Otherwise they stay
	numbers. libpfm4 reads it; the library never changes the environment.

# COMPATIBILITY

Functions, option names and column names keep their meaning in later versions.
Columns and tables may be added, so find columns by name.

# SEE ALSO

*hotlock*(7)
