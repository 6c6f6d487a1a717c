#include "driver/judge.h"

#include "driver/analysis_parts.h"
#include "driver/rehearsal.h"

#include <string.h>

// Fixes of one rule in one file are tried together, which keeps the time linear in their number. If up to so many are
// blamed, each is then tried alone; beyond that, the comparison's blame stands.
enum { MOST_TRIED_ALONE = 8 };

// A finding whose drafts are being tried.
typedef struct {
  const Finding *finding;
  Verdict *verdict;
  Fixes drafts;
  unsigned next; // the draft to try; `drafts.count` once the verdict is final
  bool needs_own_trial;
} Case;

typedef VECTOR(Case *) Cases;

bool has_draft_to_try(const Finding *finding, bool unsafe_too) {
  for (const Fix *draft = finding->fix; draft; draft = draft->otherwise)
    if (draft->safe || unsafe_too) return true;
  return false;
}

static bool is_same_edit(const Edit *a, const Edit *b) {
  return place_compare(a->place, b->place) == 0 && strcmp(a->text, b->text) == 0;
}

static bool has_edit(const Fix *fix, const Edit *edit) {
  for (unsigned i = 0; i < fix->edits.count; i++)
    if (is_same_edit(&fix->edits.items[i], edit)) return true;
  return false;
}

static const Fix *draft_number(const Finding *finding, unsigned number) {
  const Fix *fix = finding->fix;
  for (; fix && fix->otherwise && number; number--) fix = fix->otherwise;
  return fix;
}

// A report has one finding for a place, although several causes may meet there, as two callers of one helper do. This
// is the draft along with those for the others; NULL if they add nothing.
static const Fix *with_other_causes(Arena *arena, const FindingList *same, const Fix *draft, unsigned number) {
  Fix all = *draft;
  all.edits.capacity = all.edits.count;
  for (unsigned i = 0; same && i < same->count; i++) {
    const Fix *other = draft_number(same->items[i], number);
    if (!other || strcmp(other->message, draft->message) != 0 || fixes_clash(&all, other)) continue;
    all.safe &= other->safe;
    for (unsigned j = 0; j < other->edits.count; j++)
      if (!has_edit(&all, &other->edits.items[j])) PUSH(arena, all.edits, other->edits.items[j]);
  }
  return all.edits.count > draft->edits.count ? arena_copy(arena, &all, sizeof all) : NULL;
}

static Name key_of(Arena *arena, const Finding *finding) {
  Place place = finding->place;
  return name_of(
      arena_format(arena, "%s %u %u %s", finding->rule, place.span.start, place.span.end, place.source->path));
}

static Map findings_by_place(const Stage *stage) {
  Map map = {0};
  for (unsigned i = 0; i < stage->analysis->outcomes.entries.count; i++) {
    const Outcome *outcome = stage->analysis->outcomes.entries.items[i].value;
    for (unsigned j = 0; outcome && j < outcome->findings.list.count; j++) {
      const Finding *finding = outcome->findings.list.items[j];
      if (!finding->fix || !finding->place.source) continue;
      FindingList *same = map_get(&map, key_of(stage->arena, finding));
      if (!same) map_put(stage->arena, &map, key_of(stage->arena, finding), same = NEW(stage->arena, FindingList));
      PUSH(stage->arena, *same, finding);
    }
  }
  return map;
}

static Fixes drafts_of(Arena *arena, const Map *by_place, const Finding *finding) {
  const FindingList *same = map_get(by_place, key_of(arena, finding));
  Fixes drafts = {0};
  unsigned number = 0;
  for (const Fix *draft = finding->fix; draft; draft = draft->otherwise) {
    PUSH(arena, drafts, draft);
    const Fix *wider = with_other_causes(arena, same, draft, number++);
    if (wider) PUSH(arena, drafts, wider);
  }
  return drafts;
}

// The first draft that holds wins. Failing that, the first that may hold is offered as unsafe.
static void decide(Arena *arena, Case *own, Objection objection) {
  const Fix *draft = own->drafts.items[own->next++];
  Verdict *verdict = own->verdict;
  own->needs_own_trial = false;
  if (objection.grade == GRADE_HOLDS) {
    *verdict = (Verdict){.fix = draft};
    own->next = own->drafts.count;
  } else if (objection.grade == GRADE_UNSURE && !verdict->fix) {
    Fix *unsafe = arena_copy(arena, draft, sizeof *draft);
    unsafe->safe = false;
    *verdict = (Verdict){unsafe, draft->safe ? objection.reason : NULL};
  } else if (!verdict->fix && !verdict->objection) {
    verdict->objection = objection.reason;
  }
}

static bool clashes_with_any(const Fix *fix, Fixes others) {
  for (unsigned i = 0; i < others.count; i++)
    if (fixes_clash(fix, others.items[i])) return true;
  return false;
}

// Tries the next drafts of as many cases as fit together. Returns how many, or -1 if it was stopped.
static int try_next_drafts(Stage *stage, Cases group) {
  Cases tried = {0};
  FindingList findings = {0};
  Fixes fixes = {0};
  for (unsigned i = 0; i < group.count && !(tried.count && tried.items[0]->needs_own_trial); i++) {
    Case *own = group.items[i];
    if (own->next == own->drafts.count || (tried.count && own->needs_own_trial) ||
        clashes_with_any(own->drafts.items[own->next], fixes))
      continue;
    PUSH(stage->arena, tried, own);
    PUSH(stage->arena, findings, own->finding);
    PUSH(stage->arena, fixes, own->drafts.items[own->next]);
  }
  const Objection *objections = tried.count ? rehearse(stage, findings, fixes) : NULL;
  if (!objections) return tried.count ? -1 : 0;
  unsigned blamed = 0;
  for (unsigned i = 0; i < tried.count; i++) blamed += objections[i].grade != GRADE_HOLDS;
  for (unsigned i = 0; i < tried.count; i++) {
    // Those that are not blamed are tried again without the others.
    if (blamed && objections[i].grade == GRADE_HOLDS) continue;
    if (blamed && blamed <= MOST_TRIED_ALONE && tried.count > 1)
      tried.items[i]->needs_own_trial = true;
    else
      decide(stage->arena, tried.items[i], objections[i]);
  }
  return (int)tried.count;
}

Verdict *judge_fixes(Stage *stage, FindingList findings) {
  Arena *arena = stage->arena;
  Verdict *verdicts = NEW_ARRAY(arena, Verdict, findings.count + 1);
  Map by_place = {0}, groups = {0};
  for (unsigned i = 0; i < findings.count; i++) {
    const Finding *finding = findings.items[i];
    if (!finding->fix) continue;
    if (!groups.entries.count) by_place = findings_by_place(stage);
    Name key = name_of(arena_format(arena, "%s %s", finding->rule, finding->place.source->path));
    Cases *group = map_get(&groups, key);
    if (!group) map_put(arena, &groups, key, group = NEW(arena, Cases));
    Case own = {.finding = finding, .verdict = &verdicts[i], .drafts = drafts_of(arena, &by_place, finding)};
    PUSH(arena, *group, (Case *)arena_copy(arena, &own, sizeof own));
  }
  for (unsigned i = 0; i < groups.entries.count; i++) {
    for (int tried = 1; tried;)
      if ((tried = try_next_drafts(stage, *(Cases *)groups.entries.items[i].value)) < 0) return NULL;
  }
  return verdicts;
}

void judge_report(Analysis *analysis, const Report *report) {
  FindingList findings = {report->findings.items, report->findings.count, report->findings.count};
  const Verdict *verdicts = judge_fixes(&(Stage){.analysis = analysis, .arena = report->arena}, findings);
  // They are the analysis's own, and the report knows them by their addresses.
  for (unsigned i = 0; i < findings.count; i++) ((Finding *)findings.items[i])->fix = verdicts[i].fix;
}

// Keeps the items at which `keeps` holds.
static void keep_only(FindingList *findings, Fixes *fixes, const bool *keeps) {
  unsigned kept = 0;
  for (unsigned i = 0; i < fixes->count; i++) {
    if (!keeps[i]) continue;
    findings->items[kept] = findings->items[i];
    fixes->items[kept++] = fixes->items[i];
  }
  findings->count = fixes->count = kept;
}

// The same fix for two findings is made once.
static bool repeats(const Fix *fix, Fixes others) {
  for (unsigned i = 0; i < others.count; i++) {
    unsigned shared = 0;
    while (shared < fix->edits.count && has_edit(others.items[i], &fix->edits.items[shared])) shared++;
    if (shared == fix->edits.count) return true;
  }
  return false;
}

Fixes judge_together(Stage *stage, FindingList *findings, const Verdict *verdicts, bool unsafe_too) {
  FindingList all = *findings;
  Fixes fixes = {0};
  *findings = (FindingList){0};
  for (unsigned i = 0; i < all.count; i++) {
    const Fix *fix = verdicts[i].fix;
    if (!fix || !(fix->safe || unsafe_too) || clashes_with_any(fix, fixes) || repeats(fix, fixes)) continue;
    PUSH(stage->arena, fixes, fix);
    PUSH(stage->arena, *findings, all.items[i]);
  }
  bool *keeps = NEW_ARRAY(stage->arena, bool, fixes.count + 1);
  while (fixes.count > 1) {
    const Objection *objections = rehearse(stage, *findings, fixes);
    if (!objections) return (Fixes){0};
    unsigned kept = 0;
    for (unsigned i = 0; i < fixes.count; i++)
      kept += keeps[i] = objections[i].grade <= (fixes.items[i]->safe ? GRADE_HOLDS : GRADE_UNSURE);
    if (kept == fixes.count) break;
    keeps[0] |= !kept;
    keep_only(findings, &fixes, keeps);
  }
  return fixes;
}
