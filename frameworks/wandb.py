import ranklint as rl

log = rl.show
config = rl.setting()
run = rl.derive(rl.entropy())
