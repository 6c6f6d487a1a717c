import ranklint as rl

info = debug = rl.show
