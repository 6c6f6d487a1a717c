// The line "precision": the types that training computes in and keeps its weights in.
#include "recipe/facts.h"
#include "source/discover.h"

#include <string.h>

static bool is_around(const Event *autocast, const Event *forward) {
  return autocast->index < forward->index && autocast->run == forward->run &&
         pass_within(forward->pass, autocast->pass) && statement_within(forward->statement, autocast->statement);
}

static const char *type_of(const Event *event) {
  return event->how == HOW_FLOAT16 || event->how == HOW_BFLOAT16 || event->how == HOW_FLOAT32 ? event_word(event)
                                                                                              : NULL;
}

static void add_autocasts(Study *study, const Event *forward, Strings *types, Guard *on, RecipeLine *line) {
  Guards *guards = study->trace->guards;
  EACH_EVENT(autocast, study->trace, EVENT_AUTOCAST) {
    if (!is_around(autocast, forward)) continue;
    Guard own = guard_and(guards, study_launches(study, autocast->guard), study_launches(study, autocast->when));
    if (!guard_meets(guards, own, study->paths)) continue;
    // A test of what we take for data may as well be one of a setting.
    bool is_in_doubt = guard_depends(guards, guard_simplify(guards, autocast->guard, forward->guard)) & DEPENDS_DATA;
    if (!is_in_doubt) *on = guard_or(guards, *on, own);
    texts_add(study->arena, types, type_of(autocast) ? type_of(autocast) : "");
    line->place = autocast->place;
  }
}

// Returns false if all that we know is that some paths have one.
static bool say_autocast(Study *study, RecipeLine *line) {
  Strings types = {0};
  Guard on = GUARD_NEVER;
  for (unsigned i = 0; i < study->backwards.count; i++) {
    Events forwards = trace_origins(study->trace, study->backwards.items[i]->origins, EVENT_FORWARD, true);
    for (unsigned j = 0; j < forwards.count; j++)
      if (!forwards.items[j]->outer && study_may(study, forwards.items[j]))
        add_autocasts(study, forwards.items[j], &types, &on, line);
  }
  if (!types.count) return true;
  if (strings_contain(&types, "") && !study_must(study, on)) {
    line_say(study, line, "autocast on some paths, to an unknown type");
    return false;
  }
  const char *what = strings_contain(&types, "")
                         ? "autocast"
                         : arena_format(study->arena, "%s autocast", texts_joined(study->arena, types, " or "));
  if (study_must(study, on))
    line_say(study, line, "%s", what);
  else
    line_say(study, line, "%s, %s", what, study_condition(study, on));
  return true;
}

static bool is_all_that_trains(const Study *study, const Thing *network) {
  for (unsigned i = 0; i < study->models.count; i++) {
    bool is_covered = thing_within(study->models.items[i], network, true);
    EACH_EVENT(wrap, study->trace, EVENT_WRAP)
    is_covered |= wrap->other == study->models.items[i] && wrap->subject == network;
    if (!is_covered) return false;
  }
  return true;
}

// Returns false if the weights may have a type that we do not know.
static bool say_weights(Study *study, RecipeLine *line) {
  Guards *guards = study->trace->guards;
  Guard open = study->paths;
  Strings types = {0};
  Events casts = study->trace->of_kind[EVENT_CAST];
  for (unsigned i = casts.count; i-- && open != GUARD_NEVER;) {
    const Event *cast = casts.items[i];
    if (cast->index > study->backwards.items[0]->index || cast->how == HOW_EMPTY || cast->how == HOW_FILLED ||
        cast->how == HOW_COPIED || !study_trains(study, cast->subject) ||
        !guard_meets(guards, open, study_launches(study, cast->guard)))
      continue;
    if (!type_of(cast) || !is_all_that_trains(study, cast->subject)) return false;
    texts_add(study->arena, &types, type_of(cast));
    open = guard_without(guards, open, study_launches(study, cast->guard));
    if (!line->place.source) line->place = cast->place;
  }
  if (!types.count) return true;
  const char *all = texts_joined(study->arena, types, " or ");
  if (open == GUARD_NEVER)
    line_say(study, line, "%s weights", all);
  else
    line_say(study, line, "%s weights, %s", all, study_condition(study, guard_not(open)));
  return true;
}

static bool is_a_layer_in_sight(const Study *study, const Thing *network) {
  for (unsigned i = 0; i < study->models.count; i++) {
    const Thing *model = study->models.items[i];
    if (model->constructed && model != network && thing_within(network, model, true)) return true;
  }
  return false;
}

// The types that a model in sight gives to some of its layers. Returns false if it gives none, or an unknown one.
static bool say_types_of_parts(Study *study, RecipeLine *line) {
  Strings types = {0};
  Place place = {0};
  Guard cast_in = GUARD_NEVER;
  EACH_EVENT(cast, study->trace, EVENT_CAST) {
    if (cast->index > study->backwards.items[0]->index || cast->how == HOW_EMPTY || cast->how == HOW_FILLED ||
        cast->how == HOW_COPIED || !study_trains(study, cast->subject) || !study_may(study, cast))
      continue;
    if (!type_of(cast) || !is_a_layer_in_sight(study, cast->subject)) return false;
    texts_add(study->arena, &types, type_of(cast));
    cast_in = guard_or(study->trace->guards, cast_in, study_launches(study, cast->guard));
    place = cast->place;
  }
  if (!types.count) return false;
  line->place = place;
  line_say(study, line, "no autocast; some of the weights are cast to %s%s", texts_joined(study->arena, types, " or "),
           study_must(study, cast_in) ? "" : ", on some paths");
  return true;
}

static const char *engine_precision(Arena *arena, const char *word) {
  static const char *const meanings[][2] = {
      {"bf16", "bfloat16 autocast"},
      {"bf16-mixed", "bfloat16 autocast"},
      {"mixed_bfloat16", "bfloat16, with float32 weights"},
      {"fp16", "float16 autocast"},
      {"16-mixed", "float16 autocast"},
      {"mixed_float16", "float16, with float32 weights"},
      {"16", "float16 autocast"},
      {"bf16-true", "bfloat16 weights"},
      {"16-true", "float16 weights"},
      {"64", "float64 weights"},
      {"64-true", "float64 weights"},
      {"no", ""},
      {"32", ""},
      {"32-true", ""},
      {"None", ""},
  };
  for (size_t i = 0; i < COUNT_OF(meanings); i++)
    if (strcmp(meanings[i][0], word) == 0) return meanings[i][1];
  return arena_format(arena, "%s", word);
}

// Returns false if the engine may have been told something that we do not know.
static bool say_engine(Study *study, RecipeLine *line) {
  const char *const switches[] = {"bf16", "fp16"};
  for (size_t i = 0; i < COUNT_OF(switches); i++) {
    Answer is_on = facts_switch(study, switches[i]);
    if (is_on == ANSWER_NO) continue;
    if (is_on == ANSWER_UNKNOWN) return false;
    line->place = facts_about(study, switches[i], NULL).items[0]->place;
    line_say(study, line, "%s", engine_precision(study->arena, switches[i]));
    return true;
  }
  Facts told = facts_about(study, "precision", NULL);
  Strings words = {0};
  for (unsigned i = 0; i < told.count; i++) {
    const char *word = datum_spelling(study->arena, fact_value(told.items[i]));
    if (!word && told.count == 1 && told.items[i]->value->label && told.items[i]->value->depends & DEPENDS_CONFIG)
      texts_add(study->arena, &words, arena_format(study->arena, "as `%s` says", told.items[i]->value->label));
    else if (!word)
      return false;
    else
      texts_add(study->arena, &words, engine_precision(study->arena, word));
  }
  if (!words.count || (words.count == 1 && !*words.items[0])) return true;
  for (unsigned i = 0; i < words.count; i++)
    if (!*words.items[i]) words.items[i] = "no autocast";
  line_rests_on_fact(line, told.items[0]);
  bool is_sure = told.count > 1 || fact_about(study, "precision", NULL);
  line_say(study, line, "%s%s", texts_joined(study->arena, words, " or "), is_sure ? "" : ", on some paths");
  return true;
}

static bool scales_the_loss(Study *study) {
  EACH_EVENT(scale, study->trace, EVENT_LOSS_SCALE) {
    if (scale->how == HOW_SCALE && scale->run == study->run &&
        study_must(study, guard_and(study->trace->guards, scale->guard, scale->when)) && scale->subject &&
        scale->subject->constructed)
      return true;
  }
  return false;
}

static bool is_in_an_unseen_context(Study *study, const Event *forward) {
  for (unsigned i = 0; i < study->trace->given.facts.count; i++) {
    const Fact *fact = &study->trace->given.facts.items[i];
    if (fact->topic != name_of("unseen context") || !study_meets(study, fact->guard, forward->guard)) continue;
    for (const Statement *statement = forward->statement; statement; statement = statement->outer)
      if (place_same(statement->place, fact->place)) return true;
  }
  return false;
}

// An engine, or a context out of sight, may switch autocast on.
static bool sees_all_around_the_passes(Study *study) {
  if (!study->coverage->is_whole || study->has_silent_engine || is_c_path(study->trace->program->path) ||
      !study->sees_models)
    return false;
  EACH_EVENT(autocast, study->trace, EVENT_AUTOCAST) {
    bool may_be_entered = autocast->index < study->backwards.items[0]->index && !autocast->pass;
    if ((may_be_entered || (autocast->outer && autocast->outer->differentiated != GUARD_NEVER)) &&
        study_may(study, autocast) && study_meets(study, autocast->guard, autocast->when))
      return false;
  }
  EACH_EVENT(forward, study->trace, EVENT_FORWARD) {
    if (forward->differentiated != GUARD_NEVER && is_in_an_unseen_context(study, forward)) return false;
  }
  return !study->run;
}

// Unseen code that makes the model, or wraps it, may choose a type.
static bool sees_the_weights(Study *study) {
  for (unsigned i = 0; i < study->models.count; i++)
    if (!study->models.items[i]->constructed) return false;
  const Event *escape = study_model_escape(study);
  return !escape || escape->index > study->backwards.items[0]->index;
}

// Adds the type that the fact names, or its setting. Returns false if it has neither.
static bool add_type(Study *study, Strings *types, const Fact *fact) {
  const Thing *value = fact->value;
  const char *text = fact_text(fact);
  if (!text && value->label && value->depends & DEPENDS_CONFIG) text = arena_format(study->arena, "`%s`", value->label);
  if (text) texts_add(study->arena, types, text);
  return text;
}

// The type that was the default when the model was made.
static bool say_default_type(Study *study, RecipeLine *line) {
  Guard open = study->paths;
  Strings types = {0};
  unsigned made = ~0U;
  bool are_named = true;
  Guard last = GUARD_NEVER;
  const char *chosen_by = NULL;
  for (unsigned i = 0; i < study->models.count; i++)
    if (study->models.items[i]->id < made) made = study->models.items[i]->id;
  for (unsigned i = study->trace->given.facts.count; i-- && study->models.count;) {
    const Fact *fact = &study->trace->given.facts.items[i];
    if (fact->topic != name_of("default type") || fact->things > made) continue;
    // A lookup in a table of types falls back on the setting itself.
    const char *label = fact->constant ? NULL : fact->value->label;
    if (label && !strstr(label, "float") && !chosen_by) chosen_by = label;
    Guard launches = study_launches(study, fact->guard);
    if (!guard_meets(study->trace->guards, open, launches)) continue;
    are_named &= add_type(study, &types, fact);
    last = launches;
    open = guard_without(study->trace->guards, open, launches);
    if (!line->place.source) line->place = fact->place;
  }
  const char *setting =
      defaults_open_setting(&study->defaults, guard_simplify(study->trace->guards, last, study->paths));
  if (!setting && types.count > 1) setting = chosen_by;
  if (last != GUARD_NEVER && setting)
    line_say(study, line, "the weights' type depends on `%s`", setting);
  else if (types.count && are_named)
    line_say(study, line, "%s weights", texts_joined(study->arena, types, " or "));
  return are_named;
}

static bool say_policy(Study *study, RecipeLine *line) {
  Facts policies = facts_about(study, "policy", NULL);
  Strings types = {0};
  bool is_known = true, may_be_off = false;
  for (unsigned i = 0; i < policies.count; i++) {
    if (fact_truth(policies.items[i]) == ANSWER_NO)
      may_be_off = true;
    else
      is_known &= add_type(study, &types, policies.items[i]);
  }
  if (is_known && !types.count) return true;
  if (!line->text) line->place = policies.items[0]->place;
  if (is_known)
    line_say(study, line, "FSDP %s in %s", may_be_off ? "may compute" : "computes",
             texts_joined(study->arena, types, " or "));
  else
    line_say(study, line, "%s", line->text ? "FSDP's policy may cast too" : "unknown: it is up to FSDP's policy");
  return is_known;
}

RecipeLine precision_line(Study *study) {
  RecipeLine line = {0};
  bool is_engine_known = say_engine(study, &line);
  if (!line.text && !say_autocast(study, &line)) return line;
  const char *before = line.text;
  bool are_weights_known = say_weights(study, &line);
  if (are_weights_known && line.text == before) are_weights_known = say_default_type(study, &line);
  if (line.text && scales_the_loss(study)) line_say(study, &line, "the loss is scaled");
  line.is_known = line.text;
  line.is_known |= say_policy(study, &line) && line.text;
  if (line.text) return line;
  line.place = study->backwards.items[0]->place;
  bool has_no_autocast = is_engine_known && sees_all_around_the_passes(study);
  line.is_known = has_no_autocast && !are_weights_known && say_types_of_parts(study, &line);
  if (line.is_known) return line;
  line.is_known = has_no_autocast && are_weights_known && sees_the_weights(study);
  line_say(study, &line, "%s",
           line.is_known     ? "no autocast, and no cast of the weights"
           : has_no_autocast ? "no autocast around the model; its own types were not seen"
                             : "unknown: no autocast or cast was seen");
  return line;
}
