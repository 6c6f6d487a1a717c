// The one class that an annotation names, as in `Trainer`, `"a.Trainer"`, `Optional[Trainer]` and `Trainer | None`.
#pragma once

#include "base/name.h"
#include "source/source.h"

// Its dotted name, or NULL for a container or a built-in type. Of a union of classes, the first.
Name annotation_class(const char *text, Span span);
