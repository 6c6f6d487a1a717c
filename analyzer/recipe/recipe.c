#include "recipe/facts.h"
#include "source/discover.h"

#include <string.h>

const char *topic_name(Topic topic) {
  static const char *const names[TOPIC_COUNT] = {"batch",    "data",      "gradient",   "rate",
                                                 "schedule", "precision", "checkpoint", "validation"};
  return names[topic];
}

Basis basis_of(const Datum *value) {
  if (!value->place.source) return BASIS_OVERRIDE;
  return is_launch_script(value->place.source->path) ? BASIS_LAUNCH : BASIS_DEFAULT;
}

// The first name that is stated in each launch, since an engine may be built on another.
static const char *stated_name(Study *study, const char *topic) {
  Trace *trace = study->trace;
  Strings names = {0};
  Guard open = study->paths;
  for (unsigned i = 0; i < trace->given.facts.count; i++) {
    const Fact *fact = &trace->given.facts.items[i];
    if (fact->topic != name_of(topic) || !fact_text(fact) || (fact->run && fact->run != study->run)) continue;
    Guard launches = study_launches(study, fact->guard);
    if (!guard_meets(trace->guards, open, launches)) continue;
    open = guard_without(trace->guards, open, launches);
    texts_add(study->arena, &names, fact_text(fact));
  }
  return names.count ? texts_joined(study->arena, names, " or ") : NULL;
}

// What keeps the ranks together, where no engine has stated its name.
static const char *means_of(Study *study) {
  static const char *const worlds[HOW_COUNT] = {
      [HOW_XLA] = "XLA", [HOW_HOROVOD] = "Horovod", [HOW_MPI] = "MPI", [HOW_DEVICES] = "tf.distribute"};
  Strings names = {0};
  bool is_in_doubt = true;
  EACH_EVENT(wrap, study->trace, EVENT_WRAP) {
    const char *name = wrap->how == HOW_DDP ? "DDP" : wrap->how != HOW_SHARDED ? NULL : wrap->other ? "FSDP" : "FSDP 2";
    if (!name || wrap->amount || !study_may(study, wrap)) continue;
    texts_add(study->arena, &names, name);
    // The defaults cannot rule out a wrapper whose condition has been mixed up with data or an exception.
    Guard paths = defaults_narrow(&study->defaults, wrap->guard);
    is_in_doubt &= (guard_depends(study->trace->guards, paths) & (DEPENDS_DATA | DEPENDS_RAISED)) != 0;
  }
  if (names.count && is_in_doubt) names.items[0] = arena_format(study->arena, "perhaps %s", names.items[0]);
  EACH_EVENT(world, study->trace, EVENT_WORLD) {
    if (worlds[world->how] && study_may(study, world)) texts_add(study->arena, &names, worlds[world->how]);
  }
  return names.count ? texts_joined(study->arena, names, " or ") : NULL;
}

static const char *setup_of(Study *study) {
  Arena *arena = study->arena;
  Strings parts = {0};
  const char *framework = stated_name(study, "framework"), *engine = stated_name(study, "engine");
  const char *path = study->trace->program->path;
  if (is_c_path(path))
    framework = ends_with(path, ".cu") ? "CUDA" : ends_with(path, ".c") ? "C" : "C++";
  else if (!framework && study->backwards.count && study->backwards.items[0]->how == HOW_ACCUMULATES)
    framework = "PyTorch";
  if (framework) PUSH(arena, parts, framework);
  if (!engine) engine = means_of(study);
  if (engine) PUSH(arena, parts, engine);
  const char *ranks = number_text(arena, number_world(study->sizes));
  PUSH(arena, parts,
       study->is_alone ? "one process" : arena_format(arena, "%s rank%s", ranks, study->sizes.ranks == 1 ? "" : "s"));
  return texts_joined(arena, parts, ", ");
}

// The innermost loop around the step, in the user's code.
static Place loop_of(const Study *study) {
  if (!study->backwards.count) return (Place){0};
  const Event *event = study->steps.count ? study->steps.items[0] : study->backwards.items[0];
  for (const Pass *pass = event->pass; pass; pass = pass->outer)
    if (pass_within(study->backwards.items[0]->pass, pass)) return pass->loop->place;
  return event->place;
}

static void add_notes(Study *study, Recipe *recipe, int asked_ranks) {
  Arena *arena = study->arena;
  if (study->defaults.changed.count)
    PUSH(arena, recipe->notes,
         arena_format(arena, "to train%s, it needs another value than the default for %s",
                      study->has_ranks ? " on several ranks" : "", texts_joined(arena, study->defaults.changed, ", ")));
  if (study->is_alone && asked_ranks > 1)
    PUSH(arena, recipe->notes, "it starts no ranks, so each process would train alone");
  if (study->run && !study->trace->given.assumptions.count && study->backwards.count)
    PUSH(arena, recipe->notes, "no caller of this training was seen, so its arguments are their defaults, or symbols");
}

static void doubt_defaults(Study *study, Recipe *recipe) {
  bool has_default = false;
  for (Topic topic = 0; topic < TOPIC_COUNT; topic++) has_default |= recipe->lines[topic].basis == BASIS_DEFAULT;
  if (has_default && facts_about(study, "overwritten", NULL).count)
    PUSH(study->arena, recipe->notes, "it overwrites settings in bulk, so a default may not hold");
}

static RecipeLine not_seen(const Coverage *coverage, const char *text) {
  return (RecipeLine){.text = text, .place = coverage->losses.count ? coverage->losses.items[0].place : (Place){0}};
}

static const char *copy_of(Arena *arena, const char *text) {
  return text ? arena_string(arena, text, strlen(text)) : NULL;
}

static Place kept_place(Place place, bool with_places) {
  return with_places && place.source && !place.source->is_model ? place : (Place){0};
}

static Recipe *copied(Arena *arena, const Recipe *recipe, bool with_places) {
  Recipe *copy = NEW(arena, Recipe);
  *copy = (Recipe){.setup = copy_of(arena, recipe->setup),
                   .ranks = recipe->ranks,
                   .launch = kept_place(recipe->launch, with_places),
                   .loop = kept_place(recipe->loop, with_places)};
  for (unsigned i = 0; i < recipe->notes.count; i++) PUSH(arena, copy->notes, copy_of(arena, recipe->notes.items[i]));
  for (Topic topic = 0; topic < TOPIC_COUNT; topic++) {
    const RecipeLine *line = &recipe->lines[topic];
    RecipeLine *own = &copy->lines[topic];
    *own = (RecipeLine){.text = copy_of(arena, line->text),
                        .brief = copy_of(arena, line->brief),
                        .is_known = line->is_known,
                        .basis = line->basis,
                        .place = kept_place(line->place, with_places)};
    for (unsigned i = 0; i < line->figures.count; i++) PUSH(arena, own->figures, line->figures.items[i]);
  }
  return copy;
}

const Recipe *recipe_without_places(Arena *arena, const Recipe *recipe) { return copied(arena, recipe, false); }

Recipe *trace_recipe(Trace *trace, const Coverage *coverage, int ranks, Arena *arena) {
  static RecipeLine (*const writers[TOPIC_COUNT])(Study *) = {
      batch_line, data_line, gradient_line, rate_line, schedule_line, precision_line, checkpoint_line, validation_line};
  Study study = study_of(trace, coverage, ranks);
  Recipe recipe = {
      .setup = setup_of(&study), .ranks = study.sizes.ranks, .launch = study.ranks_from, .loop = loop_of(&study)};
  add_notes(&study, &recipe, ranks);
  for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
    recipe.lines[topic] =
        study.backwards.count ? writers[topic](&study) : not_seen(coverage, "unknown: the training was not seen");
  doubt_defaults(&study, &recipe);
  if (guards_exhausted(trace->guards)) {
    recipe = (Recipe){.setup = "W ranks"};
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
      recipe.lines[topic] = not_seen(coverage, "unknown: its conditions are too intricate to follow");
  }
  return copied(arena, &recipe, true);
}
