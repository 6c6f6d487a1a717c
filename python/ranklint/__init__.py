"""ranklint is a native program. This package only lets `python -m ranklint` start it."""
