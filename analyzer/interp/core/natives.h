// What the files of intrinsics share. frameworks/intrinsics/ranklint.pyi is the manual of the intrinsics themselves.
#pragma once

#include "interp/core/core.h"

// The argument, narrowed to the path; None where it is left out.
Value *native_argument(Machine *m, const Arguments *arguments, unsigned position, const char *name);

// Applies `operation` to each alternative of the first argument.
Value *native_for_each(Machine *m, const Arguments *arguments, int variant,
                       Value *(*operation)(Machine *m, Value *first, const Arguments *arguments, int variant));

// Defines a native that is written for a first argument with no alternatives.
#define FOR_EACH_ALTERNATIVE(name)                                                                                     \
  static Value *name##_of_one(Machine *m, Value *first, const Arguments *arguments, int variant);                      \
  static Value *name(Machine *m, const Arguments *arguments, int variant) {                                            \
    return native_for_each(m, arguments, variant, name##_of_one);                                                      \
  }                                                                                                                    \
  static Value *name##_of_one(__attribute__((unused)) Machine *m, Value *first,                                        \
                              __attribute__((unused)) const Arguments *arguments, __attribute__((unused)) int variant)

// Defines a native that takes its arguments as they come.
#define NATIVE(name)                                                                                                   \
  static Value *name(Machine *m, __attribute__((unused)) const Arguments *arguments,                                   \
                     __attribute__((unused)) int variant)
