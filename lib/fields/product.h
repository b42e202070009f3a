/* Multiplications of registers, since an element's size is often put in one. */
#pragma once

#include "fields/values.h"

bool is_multiplication(const Instruction *instruction);
TypedValue product_of(const State *state, const Instruction *instruction);
