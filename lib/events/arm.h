/* The event numbers that mean the same on every AArch64 core. They need no table of libpfm's. */
#pragma once

#include <stdint.h>

typedef struct {
    uint16_t code;
    const char *name;
    const char *description;
} ArmEvent;

/* NULL if the number is not among them. */
const ArmEvent *arm_common_event(uint64_t code);
