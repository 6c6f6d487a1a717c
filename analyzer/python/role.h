// What a Python file is for, judged from its text without a parse. Safe to call from any thread.
#pragma once

#include "source/source.h"

// Whether it holds pytest or unittest cases. A name such as test_train_mnist.py is never enough.
bool role_is_unit_test(const Source *source);
// Whether it is a test that a launcher runs as a script: named as one, with cases and assertions.
bool role_is_test_script(const Source *source);

// Whether it tests for `__main__`, or defines a command that needs no such test.
bool role_has_main_test(const Source *source);
// Whether a call, a loop or a `with` stands at its top level.
bool role_acts_at_top_level(const Source *source);
