/* The event `wait`: a sample for each spell off the CPU, whose period is its length. */
#pragma once

#include "profile/profile.h"

/* Adds the event and its counts to a profile that has switches, before it is sealed. */
void waits_add(Profile *profile);
