import ranklint as rl

log = rl.show
config = rl.setting()
