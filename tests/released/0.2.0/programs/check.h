/* For C and C++. Unlike assert(), it stays in an optimised build. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline void check_at(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: not true: %s\n", file, line, text);
  exit(1);
}

#define CHECK(...) check_at(!!(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
