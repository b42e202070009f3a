/* After a mispredicted branch the pipeline is empty, and the first load takes the samples. */
#pragma once

#include "blame/ways.h"

/* Why that may be all there is to a load's samples; or NULL. */
const char *misprediction_doubt(Place load);
