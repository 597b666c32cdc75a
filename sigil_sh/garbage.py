"""How often Python looks for garbage."""

import gc

# Importing makes many objects and no garbage; the default would look them over many times.
_OBJECTS_WHILE_LOADING = 200_000
# A turn leaves few objects in cycles, but they hold its requests and buffers.
_OBJECTS_ONCE_LOADED = gc.get_threshold()[0]


def put_off_collecting() -> None:
    gc.set_threshold(_OBJECTS_WHILE_LOADING)


def resume_collecting() -> None:
    """For a process that stays. What is loaded is left out, or walking it would delay a key."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_ONCE_LOADED)
