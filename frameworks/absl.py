import ranklint as rl


class app:
    @staticmethod
    def run(main: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        main(rl.setting())


class flags:
    FLAGS = rl.setting()
