#include "rules/fixes.h"

// Before the training loop, by when the model is on its device.
void fix_initial_weights(Repair repair, const Window *window, const Event *initialize) {
  Trace *trace = repair.trace;
  const Statement *loop = statement_outermost_loop(window->step->statement, initialize->statement);
  // The first weights to be drawn may be those of one layer.
  Naming model = name_model(trace, loop, window->models.count == 1 ? window->models.items[0] : initialize->subject);
  if (!model.text || model.may_be_none || !statement_is_loop(loop)) return;
  Draft draft = draft_new(repair.out, true, "broadcast the weights from rank 0");
  const char *lines;
  if (initialize->how || trace_has_world(trace, HOW_MPI)) return;
  if (trace_has_world(trace, HOW_HOROVOD)) {
    const char *hvd = draft_import(&draft, loop->place, "horovod.torch", "hvd");
    lines = arena_format(draft.arena, "%s.broadcast_parameters(%s.state_dict(), root_rank=0)", hvd, model.text);
  } else if (trace_is_on_xla(trace)) {
    const char *xm = draft_import(&draft, loop->place, "torch_xla.core.xla_model", "xm");
    lines = arena_format(draft.arena, "%s.broadcast_master_param(%s)", xm, model.text);
  } else {
    const char *dist = draft_import(&draft, loop->place, "torch.distributed", "dist");
    bool may_be_alone = !is_always_distributed(trace, window->step);
    const char *each = draft_new_name(&draft, loop->place.source, "parameter", "initial_weights");
    lines = arena_format(draft.arena, "for %s in %s.parameters()%s:\n\t%s.broadcast(%s.data, 0)", each, model.text,
                         may_be_alone ? arena_format(draft.arena, " if %s.is_initialized() else ()", dist) : "", dist,
                         each);
  }
  draft_before(&draft, loop->place, lines);
  draft_offer(&draft, repair.finding);
}
