/* Passing a command's output on, and keeping enough of it to find a benchmark's figures. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int from; /* or -1, once the output has ended */
    GString *kept;
} Relay;

/* Returns the descriptor that the command is to write to, or -1. It is a terminal if ours is. */
int relay_open(Relay *relay);

/* Passes on what there is. False if there was nothing. */
bool relay_pass(Relay *relay);

/* What the command has left running, such as a server, can go on writing. */
void relay_close(Relay *relay);
