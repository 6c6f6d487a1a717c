"""Keras 2 under its present name."""

import keras
import ranklint as rl
from keras._version import Keras


def __getattr__(name: str) -> rl.Value:
    Keras.is_legacy = True
    return getattr(keras, name)
