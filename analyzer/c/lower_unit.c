// A unit is a list of functions: those of its first file and all that they name. A class is a function that gives an
// object its defaults, and a global is one that gives it its first value.
#include "c/lower.h"

#include <string.h>

static bool is_function(CXCursor cursor) {
  return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
         cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_ConversionFunction;
}

static bool is_class(CXCursor cursor) {
  return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_ClassDecl || cursor.kind == CXCursor_UnionDecl;
}

static Name link_of(Lowering *l, CXCursor declaration) {
  const char *name = spelling_of(l, declaration), *usr = clang_text(l->arena, clang.getCursorUSR(declaration));
  // Template arguments such as array sizes do not always show in the USR.
  bool is_instance = !clang.isInvalid(clang.getSpecializedCursorTemplate(declaration).kind);
  const char *type = is_instance ? clang_text(l->arena, clang.getTypeSpelling(type_of(declaration))) : "";
  return name_of(arena_format(l->arena, "%s %s%s", name, usr, type));
}

static void enqueue(Lowering *l, Name link, CXCursor declaration) {
  if (map_get(&l->queued, link)) return;
  map_put(l->arena, &l->queued, link, l);
  CXCursor definition = clang.getCursorDefinition(declaration);
  if (clang.isInvalid(definition.kind))
    l->needs_other_units = true;
  else
    PUSH(l->arena, l->pending, definition);
}

const char *link_name(Lowering *l, CXCursor declaration) {
  Name link = link_of(l, declaration);
  map_put(l->arena, &l->called, link, l);
  enqueue(l, link, declaration);
  return link;
}

static Tree *own_field(Lowering *l, const char *name) {
  return INTRINSIC(l, "c_field", build_self(l), build_string(l, name));
}

static void add_parameter(Lowering *l, Tree *function, Tree *body, CXCursor parameter) {
  const char *name = variable_name(l, parameter);
  tree_add(l->arena, function, build_name(l, name));
  if (type_is_reference(clang.getCursorType(parameter)) || type_is_aggregate(l, type_of(parameter))) return;
  Tree *label = build_string(l, spelling_of(l, parameter));
  tree_add(l->arena, body, build_bind(l, name, INTRINSIC(l, "c_parameter", label, build_name(l, name))));
}

// A constructor's initialisers come as pairs of children: the member or the base, and its value.
static void add_initialisers(Lowering *l, Tree *body, Cursors parts) {
  for (unsigned i = 1; i < parts.count; i++) {
    if (!clang.isExpression(parts.items[i].kind)) continue;
    CXCursor target = clang.getCursorReferenced(parts.items[i - 1]);
    if (parts.items[i - 1].kind == CXCursor_MemberRef)
      tree_add(l->arena, body,
               lower_initialise(l, own_field(l, spelling_of(l, target)), clang.getCursorType(target), parts.items[i]));
    else if (is_users(l, target))
      tree_add(l->arena, body, lower_construction(l, build_self(l), parts.items[i]));
  }
}

static void add_virtual_methods(Lowering *l, Tree *body, Cursors members) {
  for (unsigned i = 0; i < members.count; i++) {
    CXCursor method = members.items[i];
    if (method.kind != CXCursor_CXXMethod || !clang.CXXMethod_isVirtual(method)) continue;
    const char *slot = arena_format(l->arena, "%s %d()", spelling_of(l, method), clang.Cursor_getNumArguments(method));
    tree_add(l->arena, body, INTRINSIC(l, "c_write", own_field(l, slot), build_string(l, link_name(l, method))));
  }
}

static void add_code(Lowering *l, Tree *function, CXCursor cursor) {
  Cursors parts = children_of(l, cursor);
  Tree *body = build(l, NODE_BLOCK, 0, NULL);
  for (unsigned i = 0; i < parts.count; i++)
    if (parts.items[i].kind == CXCursor_ParmDecl) add_parameter(l, function, body, parts.items[i]);
  if (cursor.kind == CXCursor_Constructor) {
    add_initialisers(l, body, parts);
    // A base's constructor has just put its own in place.
    add_virtual_methods(l, body, children_of(l, clang.getCursorSemanticParent(cursor)));
  }
  l->function = cursor;
  l->going_on = NULL;
  l->body = parts.count ? parts.items[parts.count - 1] : cursor;
  bool has_body = l->body.kind == CXCursor_CompoundStmt || l->body.kind == CXCursor_CXXTryStmt;
  tree_add(l->arena, body, has_body ? lower_statement(l, l->body) : INTRINSIC(l, "c_lost", NULL));
  tree_add(l->arena, function, body);
}

Tree *lower_lambda(Lowering *l, CXCursor lambda) {
  Lowering outer = *l;
  Tree *function = build_text(l, NODE_LAMBDA, "lambda");
  add_code(l, function, lambda);
  l->function = outer.function, l->body = outer.body, l->going_on = outer.going_on;
  return function;
}

static Tree *field_default(Lowering *l, CXCursor field) {
  Tree *address = own_field(l, spelling_of(l, field));
  CXType type = clang.getCursorType(field);
  Cursors values = operands_of(l, field);
  // The size of an array or a bit field is an expression too.
  if (values.count && cursor_has_any(l, field, "=|{"))
    return lower_initialise(l, address, type, values.items[values.count - 1]);
  if (type_is_reference(type)) return NULL;
  if (type_is_aggregate(l, plain_type(type))) return lower_default_construction(l, address, type);
  return NULL;
}

static Tree *class_body(Lowering *l, CXCursor class_) {
  Tree *body = build(l, NODE_BLOCK, 0, NULL);
  Cursors members = members_of(l, class_), fields = fields_of(l, type_of(class_));
  for (unsigned i = 0; i < members.count; i++) {
    if (members.items[i].kind != CXCursor_CXXBaseSpecifier) continue;
    CXCursor base = clang.getTypeDeclaration(type_of(members.items[i]));
    if (is_users(l, base)) {
      tree_add(l->arena, body, lower_default_construction(l, build_self(l), type_of(base)));
    } else if (class_is_network(l, base)) {
      Tree *uses_mode = build_bool(l, cursor_has_any(l, class_, "is_training|Dropout|BatchNorm"));
      tree_add(l->arena, body, build_model_call(l, "become_network", build_self(l), uses_mode));
    }
  }
  for (unsigned i = 0; i < fields.count; i++) tree_add(l->arena, body, field_default(l, fields.items[i]));
  add_virtual_methods(l, body, members);
  return body;
}

static Tree *global_body(Lowering *l, CXCursor variable) {
  CXCursor value = clang.Cursor_getVarDeclInitializer(variable);
  return BUILD(l, NODE_BLOCK,
               clang.isExpression(value.kind) ? lower_initialise(l, build_self(l), clang.getCursorType(variable), value)
                                              : NULL);
}

static Tree *lower_definition(Lowering *l, CXCursor definition) {
  uint32_t offset = 0;
  l->file = parse_locate(l->parse, clang.getCursorLocation(definition), &offset);
  if (!l->file) return NULL;
  l->span = (Span){offset, offset};
  l->span = span_of(l, definition);
  l->function = l->body = definition;
  l->jumps = 0;
  Tree *function = build_text(l, NODE_FUNCTION, link_of(l, definition));
  function->number = (double)(l->file - l->parse->files.items);
  if (definition.kind != CXCursor_FunctionDecl && !clang.CXXMethod_isStatic(definition))
    tree_add(l->arena, function, build_self(l));
  if (is_function(definition))
    add_code(l, function, definition);
  else
    tree_add(l->arena, function, is_class(definition) ? class_body(l, definition) : global_body(l, definition));
  return function;
}

static void find_roots(Lowering *l, CXCursor scope, Cursors *roots) {
  Cursors members = children_of(l, scope);
  for (unsigned i = 0; i < members.count; i++) {
    CXCursor member = members.items[i];
    bool holds_more = member.kind == CXCursor_Namespace || member.kind == CXCursor_LinkageSpec ||
                      member.kind == CXCursor_UnexposedDecl || is_class(member);
    uint32_t offset = 0;
    if (!holds_more && !is_function(member) && member.kind != CXCursor_VarDecl) continue;
    const ParsedFile *file = parse_locate(l->parse, clang.getCursorLocation(member), &offset);
    if (file && holds_more) find_roots(l, member, roots);
    if (file == l->parse->files.items && !holds_more && clang.isCursorDefinition(member))
      PUSH(l->arena, *roots, member);
  }
}

static Tree *start_of(Lowering *l, Cursors roots) {
  l->file = l->parse->files.items;
  l->span = (Span){0, 0};
  Tree *start = build(l, NODE_BLOCK, 0, NULL);
  for (unsigned i = 0; i < roots.count; i++) {
    CXCursor root = roots.items[i];
    Name link = link_of(l, root);
    l->span = span_of(l, root);
    Tree *function = INTRINSIC(l, "c_linked", build_string(l, link));
    if (starts_with(link, "main c:@F@main"))
      return BUILD(l, NODE_BLOCK, INTRINSIC(l, "c_call", function, build_number(l, 0)));
    if (is_function(root) && !map_get(&l->called, link))
      tree_add(l->arena, start, INTRINSIC(l, "c_run_alone", function));
  }
  return start;
}

void lower_leave_out(Lowering *l, const char *reason) {
  if (!l->gap) l->gap = parse_gap_text(l->parse, l->file, l->span.start, reason);
}

Tree *lower_unit(const Parse *parse) {
  Lowering lowering = {.arena = parse->arena, .parse = parse};
  Lowering *l = &lowering;
  Cursors roots = {0};
  find_roots(l, clang.getTranslationUnitCursor(parse->unit), &roots);
  for (unsigned i = 0; i < roots.count; i++) enqueue(l, link_of(l, roots.items[i]), roots.items[i]);
  Tree *functions = build(l, NODE_LIST, 0, NULL);
  for (unsigned i = 0; i < l->pending.count; i++)
    tree_add(l->arena, functions, lower_definition(l, l->pending.items[i]));
  if (parse->has_own_library && l->needs_other_units) return NULL;
  return BUILD(l, NODE_LIST, build_string(l, NULL), build_string(l, parse->gap ? parse->gap : l->gap), functions,
               start_of(l, roots));
}
