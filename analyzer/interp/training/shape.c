// Shapes, as far as they tell [N] from [N, 1]. Any operation that is not followed here forgets the shape.
#include "interp/training/training.h"

static bool is_column(TensorShape shape) { return shape == SHAPE_COLUMN || shape == SHAPE_RAISED; }

static bool is_number(const Value *value, double number) {
  return value->kind == VALUE_NUMBER && value->thing.constant == number;
}

static bool is_second_axis(const Value *axis) { return is_number(axis, 1) || is_number(axis, -1); }

static bool is_scalar(const Value *value) {
  if (value->kind == VALUE_NUMBER || value->shape == SHAPE_SCALAR) return true;
  return value->kind == VALUE_OPAQUE && value->thing.depends == DEPENDS_CONFIG && !value->harmless && !value->shape;
}

static bool is_square(const Value *a, const Value *b) {
  return (a->shape == SHAPE_VECTOR && is_column(b->shape)) || (b->shape == SHAPE_VECTOR && is_column(a->shape));
}

static Value *record_square(Machine *m, const Value *a, const Value *b) {
  const Value *column = is_column(a->shape) ? a : b;
  Event event = {.kind = EVENT_EXPAND, .other = &column->thing, .amount = &(column == a ? b : a)->thing};
  return record_result(m, record(m, event), 0);
}

// Differences of all pairs, as in a ranking loss, are written with a new axis or from one tensor twice.
static bool looks_unintended(Operator op, const Value *a, const Value *b) {
  if (a->shape == SHAPE_RAISED || b->shape == SHAPE_RAISED || (a->origins && a->origins == b->origins)) return false;
  bool weighs = op == OP_MULTIPLY && tensor_is_live(a) != tensor_is_live(b);
  return op == OP_SUBTRACT || ((op == OP_ADD || weighs) && a->thing.depends & b->thing.depends & DEPENDS_DATA);
}

Value *shape_of_arithmetic(Machine *m, Operator op, Value *a, Value *b, Value *result) {
  if (!(a->shape || b->shape) || result->kind != VALUE_OPAQUE || result == a || result == b) return result;
  if (op == OP_MATMUL)
    result->shape = a->shape == SHAPE_MATRIX && b->shape != SHAPE_SCALAR ? b->shape : SHAPE_UNKNOWN;
  else if (is_square(a, b) && looks_unintended(op, a, b))
    result->origins = origin_join(m, result->origins, record_square(m, a, b)->origins);
  else if (a->shape == b->shape || is_scalar(b) || (is_column(a->shape) && is_column(b->shape)))
    result->shape = a->shape;
  else if (is_scalar(a))
    result->shape = b->shape;
  return result;
}

TensorShape shape_of_item(const Machine *m, const Value *tensor, const Value *index) {
  if (value_is_slice(m, index) || index->shape == SHAPE_VECTOR) return tensor->shape;
  if (index->kind == VALUE_OPAQUE && index->thing.depends == DEPENDS_LOOP)
    return tensor->shape == SHAPE_VECTOR ? SHAPE_SCALAR : SHAPE_UNKNOWN;
  if (index->kind != VALUE_LIST || index->items.count != 2 || !value_is_slice(m, index->items.items[0].value))
    return SHAPE_UNKNOWN;
  const Value *second = index->items.items[1].value;
  if (second->kind == VALUE_NONE) return tensor->shape == SHAPE_VECTOR ? SHAPE_RAISED : SHAPE_UNKNOWN;
  return second->kind == VALUE_NUMBER && tensor->shape > SHAPE_VECTOR ? SHAPE_VECTOR : SHAPE_UNKNOWN;
}

// A view shares its numbers, so it stays the same value unless its shape is news.
static Value *viewed_as(Machine *m, Value *tensor, TensorShape shape) {
  bool is_plain = tensor->kind == VALUE_OPAQUE && !tensor->thing.tracked && !tensor->thing.role &&
                  !(tensor->thing.depends & DEPENDS_GRADIENT) &&
                  (tensor->thing.depends & (DEPENDS_PARAMETERS | DEPENDS_OUTPUT)) != DEPENDS_PARAMETERS;
  if (!is_plain || tensor->shape == shape || (!tensor->shape && (tensor->ledger || tensor->launched))) return tensor;
  Value *view = tensor_copy(m, tensor);
  view->shape = shape;
  view->is_array = tensor->is_array;
  return view;
}

// Sizes come one by one, or in a tuple.
static TensorShape shape_of_sizes(Machine *m, Value *sizes, TensorShape column) {
  sizes = choice_narrow(m, sizes);
  if (sizes->kind == VALUE_LIST && sizes->items.count == 1) sizes = choice_narrow(m, sizes->items.items[0].value);
  if (sizes->kind == VALUE_NUMBER || sizes->thing.role || sizes->thing.operands[0]) return SHAPE_VECTOR;
  if (sizes->kind != VALUE_LIST || sizes->open) return SHAPE_UNKNOWN;
  if (sizes->items.count == 1) return shape_of_sizes(m, sizes, column);
  if (sizes->items.count != 2) return SHAPE_UNKNOWN;
  const Value *last = sizes->items.items[1].value;
  if (is_number(last, 1)) return is_number(sizes->items.items[0].value, 1) ? SHAPE_UNKNOWN : column;
  return last->kind == VALUE_NUMBER && last->thing.constant > 1 ? SHAPE_MATRIX : SHAPE_UNKNOWN;
}

// Only a recipe asks how many samples a tensor holds, and only a size that is named for the batch tells.
static Value *with_rows(Machine *m, Value *tensor, Value *sizes) {
  if (!m->options->takes_defaults || m->forward_depth || tensor->kind != VALUE_OPAQUE || tensor->ledger) return tensor;
  sizes = choice_narrow(m, sizes);
  if (sizes->kind == VALUE_LIST && sizes->items.count == 1) sizes = choice_narrow(m, sizes->items.items[0].value);
  if (sizes->kind != VALUE_LIST || sizes->items.count < 2) return tensor;
  Value *rows = choice_narrow(m, sizes->items.items[0].value);
  if (!thing_named(&rows->thing, NAMES_BATCH_SIZE) && rows->thing.label != name_of("B")) return tensor;
  tensor = tensor_copy(m, tensor);
  map_put(m->arena, &m->rows, tensor, rows);
  return tensor;
}

FOR_EACH_ALTERNATIVE(reshaped) {
  Value *sizes = native_argument(m, arguments, 1, NULL);
  Value *view = with_rows(m, viewed_as(m, first, shape_of_sizes(m, sizes, SHAPE_RAISED)), sizes);
  view->is_view = view->kind == VALUE_OPAQUE;
  return view;
}

FOR_EACH_ALTERNATIVE(squeezed) {
  return viewed_as(m, first, is_column(first->shape) || first->shape == SHAPE_VECTOR ? SHAPE_VECTOR : SHAPE_UNKNOWN);
}

// What follows gives a shape to a value that the model has just made.
static Value *give_shape(Value *tensor, TensorShape shape) {
  if (tensor->kind == VALUE_OPAQUE) tensor->shape = shape;
  return tensor;
}

FOR_EACH_ALTERNATIVE(sized) {
  TensorShape shape = shape_of_sizes(m, native_argument(m, arguments, 1, NULL), SHAPE_COLUMN);
  // One number broadcasts as a scalar does.
  Value *sizes = native_argument(m, arguments, 1, NULL);
  bool is_single = is_number(sizes, 1) ||
                   (sizes->kind == VALUE_LIST && sizes->items.count == 1 && is_number(sizes->items.items[0].value, 1));
  return give_shape(first, is_single ? SHAPE_UNKNOWN : shape);
}

FOR_EACH_ALTERNATIVE(shaped_like) { return give_shape(first, native_argument(m, arguments, 1, NULL)->shape); }

FOR_EACH_ALTERNATIVE(raised_from) {
  TensorShape from = native_argument(m, arguments, 1, NULL)->shape;
  bool raises = is_second_axis(native_argument(m, arguments, 2, NULL)) && (from == SHAPE_VECTOR || !from);
  return give_shape(first, raises ? SHAPE_RAISED : SHAPE_UNKNOWN);
}

FOR_EACH_ALTERNATIVE(reduced_from) {
  Value *keeps = native_argument(m, arguments, 3, NULL);
  if (native_argument(m, arguments, 1, NULL)->shape != SHAPE_MATRIX || !value_is_constant(keeps) ||
      !is_second_axis(native_argument(m, arguments, 2, NULL)))
    return first;
  return give_shape(first, keeps == m->yes ? SHAPE_COLUMN : SHAPE_VECTOR);
}

FOR_EACH_ALTERNATIVE(is_column_tensor) { return value_bool(m, is_column(first->shape)); }

NATIVE(matched) {
  Value *a = native_argument(m, arguments, 0, NULL);
  Value *b = native_argument(m, arguments, 1, NULL);
  return is_square(a, b) ? record_square(m, a, b) : m->none;
}

const Native shape_natives[] = {
    {"reshaped", reshaped, 0},          {"squeezed", squeezed, 0},       {"sized", sized, 0},
    {"shaped_like", shaped_like, 0},    {"raised_from", raised_from, 0}, {"reduced_from", reduced_from, 0},
    {"is_column", is_column_tensor, 0}, {"matched", matched, 0},         {NULL, NULL, 0},
};
