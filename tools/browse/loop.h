/* What hotlock-browse and hotlock-top have in common: everything but where the profile is from. */
#pragma once

#include "cli.h"
#include "live.h"

/*
 * Shows a source, or else the recordings of `live`, which it frees. It lasts until the user quits,
 * or `signals` has one that ends the process. Returns the exit status.
 */
int browse(const Cli *cli, Source *source, Live *live, int signals);

/* Prints an error, and returns the exit status for it. */
int browse_fail(const Cli *cli, const GError *error);
