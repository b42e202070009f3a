/* Sizes of pages of memory. */
#pragma once

enum { SMALLEST_PAGE = 4 << 10, LARGEST_PAGE = 64 << 10, HUGE_PAGE = 2 << 20 };
