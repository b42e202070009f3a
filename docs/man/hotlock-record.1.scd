hotlock-record(1)

# NAME

hotlock-record - record a command or a server, with its sleeps on locks

# SYNOPSIS

*hotlock-record* [_option_...] [*--*] _command_...

*hotlock-record* [_option_...] *-p* _pid_ [*--* _command_...]

# DESCRIPTION

Runs *perf record* with all that this machine, this user and this program allow:
samples with registers and stacks, every context switch, and the stack and lock
of each sleep on a lock. One line says what it will not be able to see, and why.

The file is an ordinary perf.data. The names of PostgreSQL's locks, the roles of
its processes, and the figures that _command_ printed are kept at its end, where
the other commands find them. A file that was there before becomes _file_*.old*.

The command's input and output pass through. Ctrl-C leaves a whole file.

# OPTIONS

*-o*, *--output* _file_
	Write to _file_, and not to _perf.data_.

*-p*, *--pid* _pid_,...
	Record these processes with all their present and future descendants, and
	not the command. It lasts as long as the command, or without one until Ctrl-C
	or the end of the processes.

*-F*, *--freq* _n_
	Take _n_ samples a second on each CPU. The default is 997, or where stacks
	must be copied, at most 8,000 over all CPUs.

*--stack-size* _bytes_
	Copy this much of the stack with every sample and sleep, up to 65,528. The
	default is 16,384 for a sample and 8,192 for a sleep, and none for a
	PostgreSQL that has frame pointers.

*-g*, *--call-graph* fp|dwarf[,_bytes_]
	Stacks are always recorded, so *-g* and _fp_ change nothing: frame pointers
	alone are used only where they are known to be whole. _dwarf_ is
	*--stack-size*, with 16,384 bytes unless it says.

*--perf* _program_
	The perf to use.

*-q*, *--quiet*
	Print nothing but errors.

*--version*, *-h*, *--help*
	Show the version, or the options.

# EXIT STATUS

That of the command, or 0 without one. 1 if it could not record, 2 for wrong
usage, and 127 if there is no such command.

# EXAMPLES

```
hotlock-record -p $(head -1 data/postmaster.pid) -- pgbench -c 32 -T 30
hotlock-report
```

# SEE ALSO

*hotlock*(7), *hotlock-report*(1), *perf-record*(1), and _docs/recording.md_ for
what it can see as each user.
