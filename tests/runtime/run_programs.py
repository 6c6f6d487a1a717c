"""Runs a JSON list of programs, and writes for each its variable `losses`, or the error that it raised."""

import json
import sys


def run(program):
    names = {}
    try:
        exec(program, names)
    except RuntimeError as error:
        return str(error)
    return names["losses"]


json.dump([run(program) for program in json.load(sys.stdin)], sys.stdout)
