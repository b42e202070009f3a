/* What the steps of a comparison have to tell the user. */
#pragma once

#include "base/diagnostics.h"

typedef struct {
    Diagnostics *shown;
    Diagnostics *doubts; /* what could hide a regression, and so keeps the gate from passing */
} Warnings;

#define warn(warnings, ...) diagnose((warnings)->shown, SEVERITY_WARNING, __VA_ARGS__)
#define doubt(warnings, ...) diagnose((warnings)->doubts, SEVERITY_WARNING, __VA_ARGS__)
#define warn_and_doubt(warnings, ...) (warn(warnings, __VA_ARGS__), doubt(warnings, __VA_ARGS__))
