// The intrinsics that look into a user's data set, whose code no loader of ours runs.
#include "interp/training/training.h"
#include "ir/walk.h"

static const Value *function_of(const Value *value) {
  if (value->kind == VALUE_METHOD) value = value->bound.function;
  return value->kind == VALUE_FUNCTION && !value->closure.scope->module->source->is_model ? value : NULL;
}

static bool reads_name(const Node *node, void *name) {
  if (node->kind == NODE_NAME) return node->name == name;
  if (node->kind == NODE_FUNCTION || node->kind == NODE_LAMBDA)
    return reads_name(node->function->code(node->function)->body, name);
  return node_any_child(node, reads_name, name);
}

FOR_EACH_ALTERNATIVE(ignores_argument) {
  const Value *method = function_of(first);
  const Code *code = method ? method->closure.function->code(method->closure.function) : NULL;
  const Value *name = native_argument(m, arguments, 1, NULL);
  for (unsigned i = 1; code && i < code->parameter_count; i++)
    if (name->kind != VALUE_STRING || name->text == code->parameters[i].name)
      return value_bool(m, !reads_name(code->body, (void *)code->parameters[i].name));
  return m->no;
}

FOR_EACH_ALTERNATIVE(has_closed_signature) {
  const Value *method = function_of(first);
  const Code *code = method ? method->closure.function->code(method->closure.function) : NULL;
  for (unsigned i = 0; code && i < code->parameter_count; i++)
    if (code->parameters[i].kind == PARAMETER_KEYWORDS) return m->no;
  return value_bool(m, code != NULL);
}

FOR_EACH_ALTERNATIVE(may_identify) {
  const Value *function = function_of(first);
  return value_bool(m, !function || summary_may_record(m, function, EVENT_IDENTIFY));
}

typedef struct {
  const Pass *outer;
  Guard path;
  bool is_uneven, may_be_endless, is_dealt;
} Stream;

static void note_item(Machine *m, Value *item, void *context) {
  (void)item;
  Stream *stream = context;
  for (const Pass *pass = m->pass; pass && pass != stream->outer; pass = pass->outer) {
    stream->is_uneven |= (pass->loop->depends & DEPENDS_UNEVEN) != 0;
    stream->may_be_endless |= pass->loop->test != GUARD_NEVER;
  }
  // As in `if index % W == rank`.
  const unsigned dealt = DEPENDS_RANK | DEPENDS_WORLD | DEPENDS_LOOP;
  Guard own = guard_simplify(m->guards, m->path, stream->path);
  stream->is_uneven |= guard_keep(m->guards, own, dealt) != GUARD_ALWAYS;
}

// As `items[rank::W]` does, on all the paths on which the ranks have been counted.
static bool deals_to_all_ranks(Machine *m, const Event *event, Guard path) {
  return event->kind == EVENT_IDENTIFY && event->how == HOW_SHARD && event->amount && event->other &&
         event->amount->role == ROLE_RANK && event->amount->extent != EXTENT_MACHINE &&
         event->other->role == ROLE_WORLD &&
         guard_implies(m->guards, path,
                       guard_forget(m->guards, event->guard, DEPENDS_SWITCH | DEPENDS_LOOP | DEPENDS_UNSEEN));
}

static bool has_seed_by_rank(const Event *permute) {
  return permute->amount && (permute->amount->depends & (DEPENDS_RANK | DEPENDS_ENTROPY)) == DEPENDS_RANK;
}

// A loader's workers seed the global generators anew, so only a seed by rank surely gives each rank another order.
static bool splits_its_own_order(Trace *trace, const Event *event) {
  if (event->kind == EVENT_PERMUTE) return has_seed_by_rank(event);
  Events orders = event->kind == EVENT_SHARD ? trace_origins(trace, event->origins, EVENT_PERMUTE, false) : (Events){0};
  return orders.count == 1 && has_seed_by_rank(orders.items[0]);
}

// Whatever else the stream does on the way is none of the program's events.
static Stream stream_of(Machine *m, Value *data) {
  const Stream *known = map_get(&m->streams, data);
  if (known && known->outer == m->pass && known->path == m->path) return *known;
  Stream stream = {.outer = m->pass, .path = m->path};
  Guard ended = m->ended;
  Trace *trace = m->trace;
  unsigned events = trace->events.count, exits = trace->exits.count, branches = trace->branches.count;
  m->forward_depth++;
  iterate(m, data, &(Visitor){note_item, &stream});
  m->forward_depth--;
  for (unsigned i = events; i < trace->events.count; i++) {
    stream.may_be_endless |= trace->events.items[i]->kind == EVENT_COLLECTIVE;
    stream.is_dealt |= deals_to_all_ranks(m, trace->events.items[i], stream.path);
    if (!splits_its_own_order(trace, trace->events.items[i])) trace->events.items[i]->guard = GUARD_NEVER;
  }
  // A stream that stops by itself may well stop on all ranks alike.
  for (unsigned i = branches; i < trace->branches.count; i++)
    stream.may_be_endless |= trace->branches.items[i].leaves_loop;
  trace->exits.count = exits;
  trace->branches.count = branches;
  m->path = stream.path;
  m->ended = ended;
  map_put(m->arena, &m->streams, data, arena_copy(m->arena, &stream, sizeof stream));
  return stream;
}

FOR_EACH_ALTERNATIVE(ends_unevenly) {
  Stream stream = stream_of(m, first);
  return value_bool(m, stream.is_uneven && !stream.may_be_endless);
}

// Only a recipe asks.
FOR_EACH_ALTERNATIVE(deals_by_rank) {
  return value_bool(m, m->options->follows_launch && stream_of(m, first).is_dealt);
}

NATIVE(uneven) {
  return value_opaque(m, DEPENDS_UNEVEN | (argument(arguments, 0, "far") == m->yes ? DEPENDS_DEALT : 0));
}

const Native data_natives[] = {
    {"has_closed_signature", has_closed_signature, 0},
    {"ignores_argument", ignores_argument, 0},
    {"may_identify", may_identify, 0},
    {"ends_unevenly", ends_unevenly, 0},
    {"deals_by_rank", deals_by_rank, 0},
    {"uneven", uneven, 0},
    {NULL, NULL, 0},
};
