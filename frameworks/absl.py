import ranklint as rl


class app:
    @staticmethod
    def run(main, *args, **kwargs):
        main(rl.setting())


class flags:
    FLAGS = rl.setting()
