/* For the functions that sort. */
#pragma once

/* Less than, equal to or greater than zero, without the overflow of a subtraction. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
