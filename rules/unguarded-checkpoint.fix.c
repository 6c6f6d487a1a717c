#include "rules/fixes.h"

static bool holds_collective(const Trace *trace, const Statement *statement) {
  EACH_EVENT(collective, trace, EVENT_COLLECTIVE) {
    if (statement_within(collective->statement, statement)) return true;
  }
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    // A sharded model gathers its weights when it is asked for them.
    if (wrap->how == HOW_SHARDED || wrap->how == HOW_ENGINE) return true;
  }
  return false;
}

// Unsafe, since another rank may read the file next, and would then need a barrier.
void fix_guarded_save(Repair repair, const Event *save) {
  Trace *trace = repair.trace;
  if (!save->statement || !place_same(save->place, save->statement->place) || !trace_has_world(trace, HOW_GROUP) ||
      holds_collective(trace, save->statement))
    return;
  for (RankWay way = 0; way < RANK_WAY_COUNT; way++) {
    Draft draft = draft_new(repair.out, false, (Intent){.alters = KIND(EVENT_SAVE)}, "save on rank 0 only");
    const char *test = arena_format(draft.arena, "%s == 0", name_rank(&draft, trace, save, way));
    if (draft.intent.group == GROUP_IF_ANY)
      test = arena_format(draft.arena, "not %s.is_initialized() or %s",
                          draft_import(&draft, save->place, "torch.distributed", "dist"), test);
    draft_under(&draft, save->place, test);
    draft_offer(&draft, repair.finding);
  }
}
