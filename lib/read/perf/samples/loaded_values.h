/* What loaded values tell of memory. They are the program's secrets, and go no further than this.
 */
#pragma once

#include "profile/profile.h"

typedef struct LoadedValues LoadedValues;

LoadedValues *loaded_values_new(void);
void loaded_values_free(LoadedValues *values);

/* ACCESS_CHANGED or ACCESS_UNCHANGED, against the last sample at that address; or zero. */
uint16_t loaded_values_change(LoadedValues *values, const Access *access, uint64_t value);

/* An ACCESS_VALUE, for a load at `location` whose address is gone; or one without flags. */
Access loaded_values_stand_in(LoadedValues *values, LocationId location, uint64_t value);
