/* What can be asked about a sample. `suspect` is one of its own, or NULL. */
#pragma once

#include "locks/cache_lines.h"
#include "locks/locks.h"

Walker *locks_walker(Locks *locks);
Census *locks_census(Locks *locks);

/* By its stack alone, so a sleep on a condition stays one even where its word is a lock's. */
Activity locks_apparent_activity(Locks *locks, const SampleKey *sample, const Suspect *suspect);

Activity locks_activity(Locks *locks, const SampleKey *sample, const Suspect *suspect);
LockId locks_identify(Locks *locks, const SampleKey *sample, const Suspect *suspect);

/* False if the sample has no lock, whatever it is blamed on. */
bool locks_may_identify(Locks *locks, const SampleKey *sample);

/* NULL without a usable address. The line lasts until another size is asked for. */
const CacheLine *locks_line(Locks *locks, const SampleKey *sample, unsigned size);
