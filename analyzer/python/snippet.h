// Pasted code: a file that is a part of some program, and lacks what came before it.
#pragma once

#include "python/lower.h"

// Whether the file starts indented, or imports nothing.
bool snippet_is(const Outline *outline);
// The call that a line of `...` stands for in one.
const Node *snippet_left_out(Lowering *lowering, Span span);
// Puts a class around the methods among the statements of one's top level. They also stay functions.
const Node *snippet_with_class(Lowering *lowering, const Node *body);
