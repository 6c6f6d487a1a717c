// The language server. docs/editors.md lists its methods and settings.
#pragma once

// Speaks the protocol on the two descriptors until the editor says `exit`, or the input ends. Returns the exit code
// that the protocol asks for: 0 after a `shutdown`, and else 1.
int server_run(int input, int output);
