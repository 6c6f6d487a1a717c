import os
import sys
from importlib import metadata


def main() -> int:
    # The installer records where it put the program, whether that is an environment, --user or --prefix.
    recorded = [str(file.locate()) for file in metadata.files("ranklint") or [] if file.name == "ranklint"]
    beside = os.path.join(os.path.dirname(os.path.dirname(__file__)), "bin", "ranklint")  # pip install --target
    for program in [*recorded, beside]:
        if os.path.isfile(program):
            os.execv(program, [program, *sys.argv[1:]])
    print("ranklint: its program is missing from this installation; install it again", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
