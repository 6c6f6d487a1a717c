# One process gets all the files, since a finding may span several and would else be printed once for each.
- id: ranklint
  name: ranklint
  description: Finds bugs in distributed training code. Builds itself, and needs only a C compiler.
  entry: ranklint check --force-exclude
  language: python
  files: &sources \.(py|pyw|ipynb|c|cc|cpp|cxx|cu|h|hh|hpp|hxx|cuh)$
  require_serial: true

- id: ranklint-system
  name: ranklint
  description: Finds bugs in distributed training code, with the ranklint that is on the PATH.
  entry: ranklint check --force-exclude
  language: system
  files: *sources
  require_serial: true
