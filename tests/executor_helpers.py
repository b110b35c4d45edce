"""What the tests send to workers, which must be able to import it."""

import os
import threading


def potential_that_tells(path, caller, z):
    """It makes the file once a worker has begun."""
    if (os.getpid(), threading.get_ident()) != caller:
        path.touch()
    return 1e-9
