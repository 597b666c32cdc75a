import subprocess


def is_running(pid):
    return _state(pid) not in (b"", b"Z")


def is_asleep(pid):
    return _state(pid) in (b"S", b"I")


def _state(pid):
    listing = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return listing.strip()[:1]
