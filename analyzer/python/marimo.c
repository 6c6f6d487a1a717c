#include "python/marimo.h"

#include "base/map.h"

enum { DEEPEST_DEPENDENCY = 200 };

typedef struct {
  const Code *code;
  bool is_placed;
} MarimoCell;

typedef struct {
  Arena *arena;
  Map definers; // of MarimoCell, by name
  VECTOR(const Node *) statements;
} Flattening;

// `@app.cell` or `@app.cell(hide_code=True)`.
static bool is_cell(const Node *node) {
  if (node->kind != NODE_FUNCTION || node->function->decorators.count != 1) return false;
  const Node *decorator = node->function->decorators.items[0];
  if (decorator->kind == NODE_CALL) decorator = decorator->call.callee;
  return decorator->kind == NODE_ATTRIBUTE && decorator->attribute.name == name_of("cell");
}

static bool imports_marimo(Nodes statements) {
  return statements.count && statements.items[0]->kind == NODE_IMPORT &&
         statements.items[0]->import.module == name_of("marimo");
}

static const Node *final_return(const Code *code) {
  Nodes body = code->body->items;
  return body.count && body.items[body.count - 1]->kind == NODE_RETURN ? body.items[body.count - 1] : NULL;
}

static void note_definitions(Flattening *flattening, MarimoCell *cell) {
  const Node *end = final_return(cell->code);
  Nodes names = !end                               ? (Nodes){0}
                : end->operand->kind == NODE_TUPLE ? end->operand->items
                                                   : (Nodes){(const Node **)&end->operand, 1};
  for (unsigned i = 0; i < names.count; i++)
    if (names.items[i]->kind == NODE_NAME)
      map_put(flattening->arena, &flattening->definers, names.items[i]->name, cell);
}

static void place(Flattening *flattening, MarimoCell *cell, unsigned depth) {
  if (!cell || cell->is_placed || depth > DEEPEST_DEPENDENCY) return;
  cell->is_placed = true;
  for (unsigned i = 0; i < cell->code->parameter_count; i++)
    place(flattening, map_get(&flattening->definers, cell->code->parameters[i].name), depth + 1);
  Nodes body = cell->code->body->items;
  for (unsigned i = 0; i + (final_return(cell->code) != NULL) < body.count; i++)
    PUSH(flattening->arena, flattening->statements, body.items[i]);
}

const Node *marimo_flatten(Arena *arena, const Node *body) {
  if (!imports_marimo(body->items)) return body;
  Flattening flattening = {.arena = arena};
  MarimoCell *cells = NEW_ARRAY(arena, MarimoCell, body->items.count);
  for (unsigned i = 0; i < body->items.count; i++) {
    const Node *node = body->items.items[i];
    if (!is_cell(node)) {
      PUSH(arena, flattening.statements, node);
      continue;
    }
    cells[i].code = node->function->code(node->function);
    note_definitions(&flattening, &cells[i]);
  }
  for (unsigned i = 0; i < body->items.count; i++)
    if (cells[i].code) place(&flattening, &cells[i], 0);
  Node *flat = arena_copy(arena, body, sizeof *body);
  flat->items = (Nodes){flattening.statements.items, flattening.statements.count};
  return flat;
}
