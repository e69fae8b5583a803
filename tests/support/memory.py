"""How much a call allocates."""

import tracemalloc


def traced_peak(work):
    """In bytes, of Python's objects and NumPy's arrays."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
