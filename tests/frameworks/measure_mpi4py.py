"""Prints as JSON what mpi4py's reductions do when they are given no operation."""

import json

import numpy
from mpi4py import MPI

MPI.Init()
world = MPI.COMM_WORLD
given, in_place, awaited = numpy.ones(1), numpy.ones(1), numpy.zeros(1)
returned = world.allreduce(given)
world.Allreduce(MPI.IN_PLACE, [in_place, MPI.DOUBLE])
world.Iallreduce(given, awaited).Wait()
if world.rank == 0:
    names = ("allreduce", "its argument", "Allreduce in place", "Iallreduce")
    print(json.dumps(dict(zip(names, numpy.concatenate([returned, given, in_place, awaited]).tolist(), strict=True))))
MPI.Finalize()
