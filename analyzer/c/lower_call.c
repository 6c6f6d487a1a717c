// Calls of functions, methods, operators and constructors: the user's own, and those of libraries, which have models.
#include "c/lower.h"

#include "c/headers.h"

#include <string.h>

enum { MOST_ARGUMENTS = 40 };

static Cursors arguments_of(Lowering *l, CXCursor call) {
  Cursors arguments = {0};
  if (clang.Cursor_getNumArguments(call) > MOST_ARGUMENTS) lower_leave_out(l, "too many arguments in one call");
  for (int i = 0, count = clang.Cursor_getNumArguments(call); i < count && i < MOST_ARGUMENTS; i++)
    PUSH(l->arena, arguments, clang.Cursor_getArgument(call, (unsigned)i));
  return arguments;
}

static Cursors without_first(Cursors cursors) {
  return cursors.count ? (Cursors){cursors.items + 1, cursors.count - 1, 0} : cursors;
}

// A bit for each argument through which the callee may write.
static Tree *writable(Lowering *l, Cursors arguments, unsigned first_bit, uint64_t bits) {
  for (unsigned i = 0; i < arguments.count; i++) {
    CXType type = type_of(arguments.items[i]);
    bool refers = type_is_pointer(type) || type_is_aggregate(l, type);
    if (type.kind == CXType_Pointer) type = clang.getPointeeType(type);
    if (refers && !clang.isConstQualifiedType(type)) bits |= 1ULL << (first_bit + i);
  }
  return build_number(l, (double)bits);
}

static Tree *with_values(Lowering *l, Tree *call, Cursors arguments) {
  for (unsigned i = 0; i < arguments.count; i++) tree_add(l->arena, call, lower_value(l, arguments.items[i]));
  return call;
}

// A default argument is a cursor with no text and no children.
static bool is_default_argument(Lowering *l, CXCursor argument) {
  return argument.kind == CXCursor_UnexposedExpr && !operands_of(l, argument).count;
}

// The models of LibTorch have their own defaults, where its real headers would fill in theirs.
static Cursors as_written(Lowering *l, Cursors arguments) {
  while (arguments.count && is_default_argument(l, arguments.items[arguments.count - 1]) &&
         !is_users(l, arguments.items[arguments.count - 1]) && headers_include_libtorch(l->parse))
    arguments.count--;
  return arguments;
}

static Tree *library_call(Lowering *l, const char *name, Cursors arguments) {
  arguments = as_written(l, arguments);
  return with_values(l, INTRINSIC(l, "c_library", build_string(l, name), writable(l, arguments, 0, 0)), arguments);
}

static Tree *lower_argument(Lowering *l, CXCursor argument, CXCursor parameter, CXType type) {
  if (is_default_argument(l, argument) && parameter.kind == CXCursor_ParmDecl) {
    CXCursor fallback = clang.Cursor_getVarDeclInitializer(parameter);
    if (clang.isExpression(fallback.kind)) argument = fallback;
  }
  if (type_is_reference(type)) return lower_address(l, argument);
  bool copies = !l->parse->is_cpp && plain_type(type).kind == CXType_Record;
  return copies ? INTRINSIC(l, "c_copy", INTRINSIC(l, "c_cell", NULL), lower_value(l, argument))
                : lower_value(l, argument);
}

// `object` is NULL for a plain function. `declaration` gives the types of the parameters.
static Tree *call_of(Lowering *l, Tree *callee, CXCursor declaration, Tree *object, Cursors arguments) {
  bool changes_object = object && !clang.CXXMethod_isConst(declaration);
  Tree *call = INTRINSIC(l, "c_call", callee, writable(l, arguments, object != NULL, changes_object), object);
  CXType signature = type_of(declaration);
  if (signature.kind == CXType_Pointer) signature = type_inside(signature);
  for (unsigned i = 0; i < arguments.count; i++)
    tree_add(l->arena, call,
             lower_argument(l, arguments.items[i], clang.Cursor_getArgument(declaration, i),
                            clang.getArgType(signature, i)));
  return call;
}

static Tree *linked(Lowering *l, CXCursor declaration) {
  return INTRINSIC(l, "c_linked", build_string(l, link_name(l, declaration)));
}

static bool is_written_out(const Lowering *l, CXCursor function) {
  // A builtin, or a function that C declares implicitly, has the place of its first call, with no type before it.
  uint32_t start = 0, name = 0;
  bool has_start = parse_locate(l->parse, clang.getRangeStart(clang.getCursorExtent(function)), &start);
  parse_locate(l->parse, clang.getCursorLocation(function), &name);
  bool is_implicit = function.kind == CXCursor_FunctionDecl && (!has_start || start == name) &&
                     clang.isInvalid(clang.getCursorDefinition(function).kind);
  return is_users(l, function) && !is_implicit && !clang.CXXMethod_isDefaulted(function);
}

// The constructor that takes this many arguments, or a null cursor.
static CXCursor constructor_for(Lowering *l, CXType type, unsigned count) {
  Cursors members = members_of(l, clang.getTypeDeclaration(type));
  for (unsigned i = 0; i < members.count; i++) {
    CXCursor member = members.items[i];
    if (member.kind != CXCursor_Constructor || !is_written_out(l, member) ||
        clang.CXXConstructor_isCopyConstructor(member) || clang.CXXConstructor_isMoveConstructor(member))
      continue;
    unsigned taken = (unsigned)clang.Cursor_getNumArguments(member);
    if (taken == count ||
        (taken > count &&
         clang.isExpression(clang.Cursor_getVarDeclInitializer(clang.Cursor_getArgument(member, count)).kind)))
      return member;
  }
  return clang.getNullCursor();
}

static Tree *construct(Lowering *l, Tree *storage, CXType type, CXCursor constructor, Cursors arguments) {
  const char *name = new_temporary(l);
  Tree *object = build_name(l, name), *steps = INTRINSIC(l, "c_last", build_bind(l, name, storage));
  CXCursor class_ = clang.getTypeDeclaration(type);
  tree_add(l->arena, steps, INTRINSIC(l, "c_call", linked(l, class_), build_number(l, 0), object));
  if (constructor.kind == CXCursor_Constructor && is_written_out(l, constructor))
    tree_add(l->arena, steps, call_of(l, linked(l, constructor), constructor, object, arguments));
  return tree_add(l->arena, steps, object);
}

static bool is_users_class(Lowering *l, CXType type) {
  return l->parse->is_cpp && type.kind == CXType_Record && is_users(l, clang.getTypeDeclaration(type));
}

static Tree *construct_by_count(Lowering *l, Tree *storage, CXType type, Cursors arguments) {
  return construct(l, storage, type, constructor_for(l, type, arguments.count), arguments);
}

// The name as it is written: a stand-in is only a `typedef`.
static const char *written_class_name(Lowering *l, CXType type) {
  const char *name = clang_text(l->arena, clang.getTypeSpelling(type));
  const char *end = name + strcspn(name, "<"), *start = end;
  while (start > name && is_word_byte(start[-1])) start--;
  return arena_string(l->arena, start, (size_t)(end - start));
}

static Tree *construct_library_class(Lowering *l, CXType written, Cursors arguments) {
  CXType type = plain_type(written), held = plain_type(clang.Type_getTemplateArgumentAsType(type, 0));
  const char *name = type_name(l, type);
  bool takes_null = arguments.count == 1 && type_of(arguments.items[0]).kind == CXType_NullPtr;
  if (strcmp(name, "ModuleHolder") == 0 && is_users_class(l, held) && !takes_null)
    return construct_by_count(l, INTRINSIC(l, "c_cell", NULL), held, arguments);
  if (arguments.count && unwrapped(l, arguments.items[0]).kind == CXCursor_InitListExpr && strcmp(name, "vector") == 0)
    return lower_value(l, arguments.items[0]);
  if (strcmp(name, "__any") == 0) name = written_class_name(l, written);
  const char *maker = type_is_aggregate(l, type) ? "construct_object" : "construct_handle";
  return with_values(l, build_model_call(l, maker, build_string(l, name), NULL), arguments);
}

Tree *lower_default_construction(Lowering *l, Tree *storage, CXType type) {
  CXType plain = plain_type(type);
  while (type_is_array(plain)) plain = type_inside(plain);
  if (is_users_class(l, plain)) return construct_by_count(l, storage, plain, (Cursors){0});
  return storage;
}

static bool is_copy(CXCursor constructor) {
  return clang.CXXConstructor_isCopyConstructor(constructor) || clang.CXXConstructor_isMoveConstructor(constructor);
}

Tree *lower_construction(Lowering *l, Tree *storage, CXCursor value) {
  CXCursor call = unwrapped(l, value), constructor = clang.getCursorReferenced(call);
  CXType type = type_of(call);
  if (call.kind == CXCursor_InitListExpr && type_is_aggregate(l, type)) return lower_list(l, storage, call);
  while (type_is_array(type)) type = type_inside(type);
  if (call.kind != CXCursor_CallExpr || constructor.kind != CXCursor_Constructor)
    return INTRINSIC(l, "c_copy", storage, lower_value(l, value));
  Cursors arguments = arguments_of(l, call);
  // A user's own copy does in effect what the implicit one does.
  if (is_copy(constructor) && arguments.count)
    return INTRINSIC(l, "c_copy", storage, lower_value(l, arguments.items[0]));
  if (is_users_class(l, type)) return construct(l, storage, type, constructor, arguments);
  return INTRINSIC(l, "c_copy", storage, construct_library_class(l, clang.getCursorType(call), arguments));
}

static Tree *lower_constructor_call(Lowering *l, CXCursor call, CXCursor constructor, Cursors arguments) {
  if (type_is_aggregate(l, type_of(call))) return lower_construction(l, INTRINSIC(l, "c_cell", NULL), call);
  if (is_copy(constructor) && arguments.count) return lower_value(l, arguments.items[0]);
  return construct_library_class(l, clang.getCursorType(call), arguments);
}

// An object holds the function for each of its virtual methods, in a field of this name.
static Tree *virtual_method(Lowering *l, Tree *object, const char *name, Tree *fallback) {
  return INTRINSIC(l, "c_virtual", object, build_string(l, arena_format(l->arena, "%s()", name)), fallback);
}

static Tree *user_method_call(Lowering *l, CXCursor method, Tree *object, Cursors arguments, bool is_qualified) {
  if (clang.CXXMethod_isStatic(method)) return call_of(l, linked(l, method), method, NULL, arguments);
  const char *name = spelling_of(l, method), *held = new_temporary(l);
  Tree *self = build_name(l, held), *callee = linked(l, method);
  if (clang.CXXMethod_isVirtual(method) && !is_qualified)
    callee =
        virtual_method(l, self, arena_format(l->arena, "%s %d", name, clang.Cursor_getNumArguments(method)), callee);
  if (strcmp(name, "forward") == 0 && class_is_network(l, clang.getCursorSemanticParent(method)))
    callee = build_model_call(l, "as_forward_pass", self, callee);
  return INTRINSIC(l, "c_last", build_bind(l, held, object), call_of(l, callee, method, self, arguments));
}

static Tree *library_method_call(Lowering *l, const char *name, Tree *object, Cursors arguments) {
  arguments = as_written(l, arguments);
  return with_values(l, INTRINSIC(l, "c_method", build_string(l, name), writable(l, arguments, 1, 0), object),
                     arguments);
}

static bool is_stand_in(Lowering *l, CXType type) {
  return type.kind != CXType_Record || strcmp(type_name(l, type), "__any") == 0;
}

static Tree *lower_object_call(Lowering *l, CXCursor object, CXCursor method, Cursors arguments) {
  CXCursor member = unwrapped(l, object);
  CXType type = type_of(member), held = plain_type(clang.Type_getTemplateArgumentAsType(type, 0));
  if (member.kind == CXCursor_MemberRefExpr && !is_users(l, clang.getCursorReferenced(member))) {
    Cursors base = operands_of(l, member);
    Tree *receiver = base.count ? lower_value(l, base.items[0]) : build_self(l);
    return library_method_call(l, spelling_of(l, member), receiver, arguments);
  }
  if (member.kind == CXCursor_DeclRefExpr && !is_users(l, clang.getCursorReferenced(member)))
    return library_call(l, spelling_of(l, member), arguments);
  Cursors methods = is_users_class(l, held) ? members_of(l, clang.getTypeDeclaration(held)) : (Cursors){0};
  for (unsigned i = 0; i < methods.count && strcmp(type_name(l, type), "ModuleHolder") == 0; i++)
    if (strcmp(spelling_of(l, methods.items[i]), "forward") == 0)
      return user_method_call(l, methods.items[i], lower_value(l, object), arguments, false);
  if (type_is_aggregate(l, type) || is_stand_in(l, type))
    return library_method_call(l, "called", lower_value(l, object), arguments);
  return call_of(l, lower_value(l, object), method, NULL, arguments);
}

// Sets `*is_address` where the tree gives the storage of the result.
static Tree *lower_library_operator(Lowering *l, const char *op, CXCursor call, Cursors operands, bool *is_address) {
  CXCursor first = operands.items[0];
  CXType type = type_of(first);
  if (strcmp(op, "()") == 0)
    return lower_object_call(l, first, clang.getCursorReferenced(call), without_first(operands));
  if (strcmp(op, "->") == 0) return lower_value(l, first);
  if (strcmp(op, "*") == 0 && operands.count == 1) {
    // The model of `make_data_loader` gives the loader itself, and not a pointer to it.
    *is_address = !is_stand_in(l, type) && !ends_with(type_name(l, type_of(call)), "DataLoader");
    return lower_value(l, first);
  }
  if (strcmp(op, "[]") == 0 && operands.count == 2) {
    if (is_stand_in(l, type)) return library_method_call(l, "indexed", lower_value(l, first), without_first(operands));
    *is_address = true;
    return lower_element(l, "c_element", lower_value(l, first), lower_value(l, operands.items[1]), type_of(call));
  }
  if (strcmp(op, ">>") == 0 && operands.count == 2)
    return build_model_call(l, "extract", lower_value(l, first), lower_address(l, operands.items[1]));
  if (strcmp(op, "<<") == 0) return with_values(l, INTRINSIC(l, "c_last", NULL), operands);
  if (type_is_aggregate(l, type) && strcmp(op, "=") != 0) return library_call(l, "operator", operands);
  return lower_operator(l, op, operands, type_of(call));
}

static Tree *lower_library_function(Lowering *l, const char *name, CXCursor call, Cursors arguments) {
  CXType made = plain_type(clang.Type_getTemplateArgumentAsType(type_of(call), 0));
  if (text_is_any(name, "make_shared|make_unique")) {
    Tree *storage = INTRINSIC(l, "c_cell", NULL);
    if (is_users_class(l, made)) return construct_by_count(l, storage, made, arguments);
    return made.kind == CXType_Record ? construct_library_class(l, made, arguments) : storage;
  }
  if (strcmp(name, "swap") == 0 && arguments.count == 2)
    return build_model_call(l, name, lower_address(l, arguments.items[0]), lower_address(l, arguments.items[1]));
  return library_call(l, name, arguments);
}

static Tree *lower_member_call(Lowering *l, CXCursor call, CXCursor member, Cursors arguments, bool *is_address) {
  CXCursor method = clang.getCursorReferenced(member);
  Cursors base = operands_of(l, member);
  Tree *object = base.count ? lower_value(l, base.items[0]) : build_self(l);
  if (is_written_out(l, method)) {
    *is_address = type_is_reference(clang.getCursorResultType(method));
    return user_method_call(l, method, object, arguments, !base.count && cursor_has_any(l, member, "::"));
  }
  if (method.kind == CXCursor_ConversionFunction) return object;
  const char *name = spelling_of(l, member);
  if (text_is_any(name, "push_back|emplace_back") && arguments.count == 1 && base.count &&
      type_is_aggregate(l, type_of(base.items[0])))
    name = type_is_aggregate(l, type_of(arguments.items[0])) ? "push_back_object" : "push_back";
  *is_address = base.count && type_is_aggregate(l, type_of(base.items[0])) && text_is_any(name, "at|front|back");
  if (!*is_address) return library_method_call(l, name, object, arguments);
  Tree *index = arguments.count ? lower_value(l, arguments.items[0]) : INTRINSIC(l, "c_unknown", NULL);
  return lower_element(l, "c_element", object, strcmp(name, "front") == 0 ? build_number(l, 0) : index, type_of(call));
}

static Tree *lower_any_call(Lowering *l, CXCursor call, bool *is_address) {
  CXCursor callee = clang.getCursorReferenced(call);
  Cursors arguments = arguments_of(l, call), operands = operands_of(l, call);
  if (callee.kind == CXCursor_Constructor) return lower_constructor_call(l, call, callee, arguments);
  // libclang looks through a copy that the compiler may leave out.
  if (operands.count == arguments.count) return with_values(l, INTRINSIC(l, "c_last", NULL), arguments);
  const char *name = spelling_of(l, callee);
  bool is_method = callee.kind == CXCursor_CXXMethod || callee.kind == CXCursor_ConversionFunction;
  CXCursor target = unwrapped(l, operands.items[0]);
  bool is_operator =
      starts_with(name, "operator") && name[strlen("operator")] != ' ' && word_length(name) == strlen("operator");
  if (!is_operator && target.kind == CXCursor_MemberRefExpr && (is_method || clang.isInvalid(callee.kind)))
    return lower_member_call(l, call, target, arguments, is_address);
  if (callee.kind == CXCursor_ConversionFunction) return lower_value(l, target);
  if (!is_method && callee.kind != CXCursor_FunctionDecl)
    return call_of(l, lower_value(l, target), target, NULL, arguments);
  bool is_lambda = is_method && is_operator && arguments.count && !type_is_aggregate(l, type_of(arguments.items[0]));
  if (!is_written_out(l, callee) || is_lambda) {
    if (is_operator && arguments.count)
      return lower_library_operator(l, name + strlen("operator"), call, arguments, is_address);
    return lower_library_function(l, name, call, arguments);
  }
  *is_address = type_is_reference(clang.getCursorResultType(callee));
  if (is_method && is_operator && arguments.count)
    return user_method_call(l, callee, lower_value(l, arguments.items[0]), without_first(arguments), false);
  return call_of(l, linked(l, callee), callee, NULL, arguments);
}

Tree *lower_call(Lowering *l, CXCursor call, bool as_address) {
  bool is_address = false;
  Tree *tree = lower_any_call(l, call, &is_address);
  if (is_address == as_address) return tree;
  return is_address ? lower_read(l, tree, type_of(call)) : INTRINSIC(l, "c_cell", build_text(l, NODE_NONE, NULL), tree);
}
