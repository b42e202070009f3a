/* The code that ran, as the counting threads see it: for unwinding, and for data addresses. */
#pragma once

#include "read/read.h"

/* What its pointers lead to is used under the lock of `store`. */
typedef struct {
    Machine machine;
    ImageStore *store;
    Profile *modules; /* has the recording's events and modules, with the same ids */
    Images *images;
    const CodeOracle *oracle;
    void *state; /* the oracle's, or NULL */
} CodeView;
