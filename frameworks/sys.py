import ranklint as rl

exit = rl.end_program
argv = rl.setting()
modules = rl.unseen()
