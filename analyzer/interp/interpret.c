#include "interp/interpret.h"

#include "interp/python/python.h"

enum { STEPS_FOR_THE_SCRIPT = 600 * 1000, STEPS_WITHOUT_A_FRAMEWORK = 2500 * 1000 };

static SpecialNames special_names(void) {
  return (SpecialNames){
      .init = name_of("__init__"),
      .new_ = name_of("__new__"),
      .call = name_of("__call__"),
      .iter = name_of("__iter__"),
      .next = name_of("__next__"),
      .enter = name_of("__enter__"),
      .exit = name_of("__exit__"),
      .getitem = name_of("__getitem__"),
      .setitem = name_of("__setitem__"),
      .getattr = name_of("__getattr__"),
      .len = name_of("__len__"),
      .name = name_of("__name__"),
      .dict = name_of("__dict__"),
      .class_ = name_of("__class__"),
      .post_init = name_of("__post_init__"),
      .bool_ = name_of("__bool__"),
      .get = name_of("__get__"),
      .set = name_of("__set__"),
      .star = name_of("*"),
      .step = name_of("step"),
      .getattribute = name_of("__getattribute__"),
      .rate = name_of("lr"),
      .device = name_of("device"),
      .intrinsics = name_of("rl"),
      .mode_word = name_of("_mode_word"),
      .around_call = name_of("_around_call"),
  };
}

static Value *number_with_role(Machine *m, Role role, unsigned depends) {
  Value *number = value_opaque(m, depends);
  number->thing.role = role;
  number->harmless = true;
  return number;
}

static void make_constants(Machine *m) {
  m->absent = value_new(m, VALUE_ABSENT);
  m->none = value_new(m, VALUE_NONE);
  m->no = value_new(m, VALUE_BOOL);
  m->yes = value_new(m, VALUE_BOOL);
  m->yes->truth = GUARD_ALWAYS;
  m->slice_class = value_new(m, VALUE_ABSENT);
  m->world = number_with_role(m, ROLE_WORLD, DEPENDS_WORLD);
  m->batch = number_with_role(m, ROLE_BATCH, DEPENDS_DATA);
}

static void load_prelude(Machine *m) {
  Program *program = m->options->program;
  const Module *builtins = program->model(program, name_of("builtins"));
  if (builtins) m->builtins = module_value(m, builtins)->scope;
  const Module *opaque = program->model(program, name_of("_opaque"));
  Value *class_ = opaque ? module_member(m, module_value(m, opaque), name_of("Opaque")) : NULL;
  if (class_ && class_->kind == VALUE_CLASS) m->opaque_class = class_;
}

Trace *interpret(const Module *entry, const InterpretOptions *options) {
  Trace *trace = trace_new(options->settings);
  trace->launches = options->launches;
  trace->program = entry->source;
  Machine machine = {.arena = trace->arena,
                     .guards = trace->guards,
                     .trace = trace,
                     .options = options,
                     .entry = entry,
                     .dialect = options->program->dialect,
                     .names = special_names(),
                     .path = GUARD_ALWAYS,
                     .recording = GUARD_ALWAYS,
                     .place = {entry->source, {0, 0}}};
  Machine *m = &machine;
  trace->find_name = find_name;
  trace->find_number = find_number;
  trace->is_snippet = entry->is_snippet;
  make_constants(m);
  overrides_collect(m);
  Frame frame = {.scope = module_value(m, entry)->scope,
                 .step_limit = m->dialect.spells_out_training ? STEPS_WITHOUT_A_FRAMEWORK : STEPS_FOR_THE_SCRIPT};
  m->frame = &frame;
  load_prelude(m);
  if (entry->is_snippet)
    execute_snippet(m);
  else
    execute(m, entry->body);
  run_unreached(m);
  trace->steps = m->steps;
  trace_finish(trace);
  return trace;
}
