"""MMDetection3D's detectors are MMDetection's."""

import ranklint as rl

from . import mmdet as _mmdet
from . import mmdet3d as _self

models = detectors = base = single_stage = two_stage = mvx_two_stage = _self


def __getattr__(name: str) -> rl.Value:
    return _mmdet.__getattr__(name)
