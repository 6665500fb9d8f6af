"""Where the `phasediag` command and ``python -m phasediag`` start."""

import os

from phasediag.runtime.limits import allowed_cores, cores


def main() -> None:
    """Fit BLAS to the job, and run a command.

    BLAS starts a thread for each core as NumPy is imported, whatever the job's quota. OpenBLAS, MKL
    and BLIS all read OMP_NUM_THREADS, unless the user has set a variable of their own.
    """
    if cores() < allowed_cores():
        os.environ.setdefault("OMP_NUM_THREADS", str(cores()))
    from phasediag.cli import app

    app.main()


if __name__ == "__main__":
    main()
