hotlock-sweep(1)

# NAME

hotlock-sweep - run and record variants of a benchmark in random order

# SYNOPSIS

*hotlock-sweep* [_option_...] _command_...

# DESCRIPTION

Runs each variant at each combination of parameter values, several times over,
and keeps the output and a perf recording of every run in a directory that
*hotlock-diff*(1) reads. The first variant is the baseline. In any command,
*{*_name_*}* stands for a parameter's value and *{variant}* for the variant's
name.

A failed run is noted and the others go on. After an interruption, even by
SIGKILL, the same command line resumes: it does any outstanding clean-up, and
then the runs that are missing or failed.

# OPTIONS

*-o*, *--output* _dir_
	Where the runs go. The default is _sweep_.

*-n*, *--command-name* _name_
	Names a variant. Give one for each command, or several for one command that
	uses *{variant}*. A parameter that appears in a name makes variants.

*-L*, *--parameter-list* _name_ _value_,...
	Runs with each value. A backslash keeps a comma within a value.

*-r*, *--runs* _n_
	Runs of each variant at each combination of values. The default is 10. It
	may be raised when resuming.

*-w*, *--warmup* _n_
	After each setup, does _n_ runs that are not kept before the first real run
	of each variant and combination of values.

*--seed* _n_
	Fixes the random order.

## Commands

Give each of the first four once, or once for each variant.

*-s*, *--setup* _command_
	Runs before the first run, and again whenever the next run has a different
	setup or cleanup command.

*-p*, *--prepare* _command_
	Runs before each run.

*-C*, *--conclude* _command_
	Runs after each run, even a failed or interrupted one.

*-c*, *--cleanup* _command_
	Runs before another setup and at the end, even after a failure.

*-S*, *--shell* _shell_
	Runs commands with _shell_ *-c*. The default is *sh*. With *none*, or *-N*,
	commands are split into words and run directly.

*-i*, *--ignore-failure*
	Keeps a run whatever the exit status of its command.

*--timeout* _seconds_
	Ends a run, a *--prepare* or a *--conclude* that takes longer, as a failure.

## Recording

*--perf-options* _text_
	Run *perf record* with these options, in place of *hotlock-record*(1).

*--perf* _program_
	The perf to use.

*--pid* _pid_
	Records this process and all its descendants while the command runs, in
	place of the command.

*--pid-file* _file_
	The same, for the pid on the file's first line, read before each run.

*--pid-command* _command_
	The same, for the pids that _command_ prints before each run.

*--no-record*
	Keeps only the output.

*--pack*
	Keeps a pack made by *hotlock-pack*(1) in place of each recording.

*-h*, *--help*; *-V*, *--version*
	Show a summary of the options, or the version.

# EXIT STATUS

0 if every run is finished. 1 if a run or a clean-up failed, the sweep was
interrupted, perf cannot record, or the directory is in use or holds something
else. 2 for wrong usage.

# FILES

_dir_/sweep.ini
	The variants, parameters and commands.

_dir_/_variant_/_name_=_value_/run-01.txt
	The output of a finished run, beside its _.data_ or _.hotlock_. A failed run
	has a _.failed_ file instead.

# EXAMPLE

```
hotlock-sweep -o padding -r 6 -L clients 1,8,32 -n master -n padded \\
    --prepare './start {variant}' --conclude './stop {variant}' \\
    --pid-file '{variant}/postmaster.pid' 'pgbench -S -c {clients} -T 30'
hotlock-diff padding
```

# SEE ALSO

*hotlock-diff*(1), *hotlock-pack*(1), *perf-record*(1), *hyperfine*(1)
