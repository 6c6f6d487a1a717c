// An open file or notebook. The analysis sees it through an overlay, which lags behind while the code is half typed.
#pragma once

#include "driver/live.h"
#include "lsp/buffer.h"
#include "source/file.h"

// How the editor's text stands to the one that the analysis sees.
typedef enum {
  LAG_NONE,
  LAG_EDITED,     // it is yet to be looked at
  LAG_OVERDUE,    // it must be shown, whatever it is like
  LAG_HALF_TYPED, // it has a syntax error, and the older one has none
  LAG_IDLE_TEXT,  // only comments, blank lines and statements that are a lone name differ
} Lag;

typedef struct Project Project;

typedef struct Document {
  Arena *arena;
  const char *uri, *path;
  bool has_cells;           // the editor speaks of it as a notebook
  VECTOR(Buffer *) buffers; // a file has one; a notebook's cell N is at N - 1
  FileContents shown;       // to the analysis
  Lag lag;
  bool is_astray;         // an edit did not fit, so our text may not be the editor's
  bool is_saving_unasked; // the editor has announced a save that the user did not ask for
  bool is_pulled;         // the editor asks for its diagnostics
  bool is_told;           // the editor has its current diagnostics
  Project *project;
  Checked *result;    // NULL since anything changed
  Map shown_findings; // a set: those of the result that the user wants to see
  struct Document *next;
} Document;

// A place in a document, as the editor would name it now.
typedef struct {
  Buffer *buffer; // NULL if the text has been deleted
  Range range;
} Spot;

Document *document_new(const char *uri, const char *path);
// A copy of its text, to try edits on.
Document *document_copy(const Document *document);
void document_free(Document *document);
void document_drop_result(Document *document);

// The bytes of a file with the editor's text, which the caller frees.
FileContents document_contents(const Document *document);
// Takes over `contents`, as the text that the buffers now have. It does not set the overlay.
void document_catch_up(Document *document, FileContents contents);

// Where the editor would count a place of a source that is just as it was analysed.
Range place_range(Place place, Encoding encoding);
// `place` lies in the text that was shown.
Spot document_locate(const Document *document, Place place);
