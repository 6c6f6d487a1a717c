// A line on a terminal's standard error that shows how far a run has come, once it has taken a second.
#pragma once

// Does nothing where standard error is no terminal. Nothing else may be printed until progress_line_stop.
void progress_line_start(void);
// Wipes the line. It may be called at any time.
void progress_line_stop(void);
