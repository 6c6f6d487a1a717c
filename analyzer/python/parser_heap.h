// Memory for tree-sitter during one parse, dropped all at once.
// Outside a parse, and so for every other user of tree-sitter, its allocator stays `malloc`.
#pragma once

// Call this once, while no other thread uses tree-sitter.
void parser_heap_install(void);

// Nothing that tree-sitter allocates on this thread between the two calls may be used after the second.
void parser_heap_begin(void);
void parser_heap_end(void);
