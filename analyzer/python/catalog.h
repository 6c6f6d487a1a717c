// Which files of a package register something, or derive from a class. It is made from their text, so it only says
// where to look. Everything but catalog_note_change is safe to call from any thread.
#pragma once

#include "ir/program.h"
#include "python/store.h"

typedef struct Catalog Catalog;

// `store` must outlive the catalog.
Catalog *catalog_new(Store *store);
void catalog_free(Catalog *catalog);

// As Program.search, among the files in and below `top`.
Leads catalog_search(Catalog *catalog, Folder *top, Query query);
// The file's text is no longer what it was.
void catalog_note_change(Catalog *catalog, Folder *folder, Name module);
