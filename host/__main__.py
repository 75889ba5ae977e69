"""The `peerturn` process."""

import atexit
import gc


def run() -> None:
    # Most of a short command is imports, whose objects all live until it ends. Searching them for
    # cycles, as they load and again at exit, is a sixth of its time and frees nothing.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from peerturn.cli import main

    main(prog_name="peerturn")


if __name__ == "__main__":
    run()
