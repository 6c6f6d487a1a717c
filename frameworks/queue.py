"""A queue gives back the last batch that was put in. What else it holds, such as a mark for the end, is unseen."""

import ranklint as rl


class Queue:
    _batch: rl.Value = None

    def put(self, item: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        if rl.is_tensor(rl.derive(item)):
            self._batch = item
        else:
            rl.unseen(item)

    def get(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.unseen() if self._batch is None else self._batch

    put_nowait = put
    get_nowait = get
