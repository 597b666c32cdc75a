from contextlib import suppress


def look_at_each(paths, look):
    """A live shell's threads may remove a temporary file between the listing and the look."""
    seen = {}
    for path in paths:
        with suppress(FileNotFoundError):
            seen[path] = look(path)
    return seen
