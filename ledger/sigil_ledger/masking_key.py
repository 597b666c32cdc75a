"""The key behind placeholders' digests, without which a guess at a password cannot be checked."""

import os
from collections.abc import Callable

from sigil_ledger.errors import StorageError
from sigil_ledger.files import locked, replacing

_KEY_BYTES = 32
_DIGEST_BYTES = 5
_LOCK_PATIENCE_SECONDS = 3.0
_KEY_OF_THIS_PROCESS = os.urandom(_KEY_BYTES)


def digester(state_dir: str) -> Callable[[str], str]:
    from hashlib import blake2b  # Loads OpenSSL, which a cold query does not need.

    keyed = blake2b(key=_key(os.path.join(state_dir, "masking.key")), digest_size=_DIGEST_BYTES)

    def digest(secret: str) -> str:
        hash = keyed.copy()
        hash.update(secret.encode("utf-8", "surrogatepass"))
        return hash.hexdigest()

    return digest


def _key(path: str) -> bytes:
    try:
        return _read(path) or _create(path)
    except (OSError, StorageError):
        return _KEY_OF_THIS_PROCESS  # Masking goes on where the state folder cannot be used.


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            key = file.read(_KEY_BYTES)
    except FileNotFoundError:
        return None
    return key if len(key) == _KEY_BYTES else None


def _create(path: str) -> bytes:
    with locked(f"{path}.lock", _LOCK_PATIENCE_SECONDS):
        if key := _read(path):
            return key
        with replacing(path, f"{path}.partial") as file:
            file.write(key := os.urandom(_KEY_BYTES))
        return key
