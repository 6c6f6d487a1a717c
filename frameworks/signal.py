"""A notice of preemption comes to each rank at a time of its own. Any other handler is unseen code."""

import ranklint as rl

SIGTERM = SIGUSR1 = SIGUSR2 = "notice"


def signal(signalnum: rl.Value, handler: rl.Value) -> rl.Value:
    is_notice = rl.known(signalnum) and signalnum == SIGTERM
    only_sets_a_flag = rl.mentions(handler, "= True") and not rl.mentions(
        handler, "exit|raise|kill|save|dist.|barrier|cleanup|destroy"
    )
    if not is_notice or not only_sets_a_flag:
        return rl.unseen(handler)
    if rl.clock() < rl.setting():
        handler(signalnum, rl.derive())
    return rl.derive()


def __getattr__(name: str) -> rl.Value:
    return rl.derive()
