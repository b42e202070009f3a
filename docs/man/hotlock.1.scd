hotlock(1)

# NAME

hotlock - list the commands of hotlock, or run one

# SYNOPSIS

*hotlock* [_command_ [_argument_...]]

*hotlock help* [_command_]

*hotlock --version*

# DESCRIPTION

*hotlock report* is the same as *hotlock-report*, and so for every command. It
runs the one that is in the same directory as itself. Without a command it lists
them all, and *hotlock help* _command_ lists the options of one.

For a command that only perf has, such as *c2c* or *lock*, it says what to use
instead.

# COMMANDS

*record*
	Record a command or a running server.

*report*
	Show the locks and their holders, the hot functions and the stalls.

*browse*
	Explore a profile in the terminal.

*top*
	Watch a running server, on the same screens.

*annotate*
	Show a function's source and instructions.

*diff*
	Tell whether a variant of a build is better.

*sweep*
	Run and record a benchmark for each variant.

*pack*
	Keep a profile for use without its binaries.

# EXIT STATUS

That of the command. 2 if there is no such command, and 1 if it cannot be run.

# EXAMPLES

```
hotlock record -- ./server
hotlock report
```

# SEE ALSO

*hotlock*(7) for the inputs, filters and formats that the commands share.

*hotlock-record*(1), *hotlock-report*(1), *hotlock-browse*(1), *hotlock-top*(1),
*hotlock-annotate*(1), *hotlock-diff*(1), *hotlock-sweep*(1), *hotlock-pack*(1)
