"""Keras 2 under its present name."""

import keras
from keras._version import Keras


def __getattr__(name):
    Keras.is_legacy = True
    return getattr(keras, name)
