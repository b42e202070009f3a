hotlock-top(1)

# NAME

hotlock-top - watch the locks and hot code of a running server

# SYNOPSIS

*hotlock-top* [_option_...] *-p* _pid_ [*--* _command_...]

*hotlock-top* [_option_...] [*--*] _command_...

# DESCRIPTION

Shows the screens of *hotlock-browse*(1) for the last few seconds, which it
records as *hotlock-record*(1) does. The key *f* freezes them, and stops recording
until it is pressed again.

A command gets no input. When you quit, it is stopped, and the last 16 KiB of its
output are printed. Processes named with *-p* are left running.

# OPTIONS

*-p*, *--pid* _pid_,...
	Watch these processes with all their descendants, and not the command.

*-d*, *--delay* _seconds_
	Show so long a time at once, from 0.2 to 60 seconds. The default is 3.

*-F*, *--freq* _n_; *--stack-size* _bytes_; *--perf* _program_
	As in *hotlock-record*(1).

*--limit* _n_; *--inline*; *--syntax* att|intel
	As in *hotlock-browse*(1).

The options for locks and symbols are in *hotlock*(7).

# EXIT STATUS

0 after *q* or Ctrl-C, 1 if nothing could be recorded or there is no terminal, and
2 for wrong usage.

# EXAMPLES

```
hotlock-top -p $(head -1 data/postmaster.pid)
```

# SEE ALSO

*hotlock*(7), *hotlock-record*(1), and _docs/browse.md_.
