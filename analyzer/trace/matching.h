// Whether the ranks that miss a collective answer it somewhere else. `others` are the paths of those ranks, and `by` is
// why they part.
#pragma once

#include "trace/parting.h"

bool calls_are_alike(const Event *a, const Event *b);
// The other ranks may make their call in the other branch, or later, as around a download.
bool call_is_matched(Trace *trace, const Event *call, Guard others, unsigned by);
// One function may wait or send, and another release or receive. A reduction is not written in two halves; nor is a
// call in a function that makes others on all ranks, unless the file shows the other half.
bool call_may_be_half_of_a_pair(Trace *trace, const Event *call);
// Both sides of the test call one large function, and the budget may have cut the others' call short of this one.
bool call_is_in_code_that_all_run(Trace *trace, const Event *call, Guard others);
// In such a function, a further test of the rank around the call, which the others are seen to answer otherwise.
const RepeatedTest *call_repeated_test(Trace *trace, const Event *call, Guard others);
// Each call of the other ranks answers one of these ranks', so the last of too many has no match.
bool call_is_one_too_many(Trace *trace, const Event *call, Guard others);
