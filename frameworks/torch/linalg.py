import ranklint as rl

norm = vector_norm = matrix_norm = rl.unknown_reduction
