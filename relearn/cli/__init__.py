"""The command line."""

import gc
import os


def run() -> None:
    # Importing numba makes many objects that never die, and collecting them again and again, and
    # at exit, would take a fifth of a short command. No kernel uses BLAS threads either.
    gc.set_threshold(200_000, 20, 20)
    for name in "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS":
        os.environ.setdefault(name, "1")
    from relearn.cli.commands import main

    try:
        main(prog_name="relearn")
    finally:
        gc.freeze()
