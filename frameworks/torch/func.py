import ranklint as rl


def jvp(
    func: rl.Value, primals: rl.Value, tangents: rl.Value, *, strict: rl.Value = False, has_aux: rl.Value = False
) -> rl.Value:
    result = func(*primals)
    if has_aux:
        return result[0], rl.opaque_output(result[0]), result[1]
    return result, rl.opaque_output(result)
