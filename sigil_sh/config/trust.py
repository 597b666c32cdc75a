"""Which projects' `config.toml` the user has approved, byte for byte."""

from hashlib import sha256

from sigil_ledger.errors import LedgerError
from sigil_sh.config.config_file import ConfigFile, read_file
from sigil_sh.config.places import trust_path
from sigil_sh.config.settings import ConfigError
from sigil_sh.workflows.documents import Document


def trusted_file(state_dir: str, path: str) -> ConfigFile | None:
    """The bytes that were compared are the ones that take effect."""
    if not (digest := _approved(state_dir).get(path)):
        return None
    file = read_file(path)
    return file if file and _digest(file) == digest else None


def was_ever_trusted(state_dir: str, path: str) -> bool:
    return path in _approved(state_dir)


def trust(state_dir: str, file: ConfigFile) -> None:
    with _document(state_dir).editing() as content:
        others = [each for each in content["files"] if each["path"] != file.path]
        content["files"] = [*others, {"path": file.path, "content_hash": _digest(file)}]


def revoke(state_dir: str, path: str) -> None:
    with _document(state_dir).editing() as content:
        content["files"] = [each for each in content["files"] if each["path"] != path]


def _approved(state_dir: str) -> dict[str, str]:
    try:
        return {each["path"]: each["content_hash"] for each in _document(state_dir).read()["files"]}
    except LedgerError as error:
        raise ConfigError(f"{error}; then run `sigil trust` again") from None


def _digest(file: ConfigFile) -> str:
    return f"sha256:{sha256(file.content).hexdigest()}"


def _document(state_dir: str) -> Document:
    return Document(
        trust_path(state_dir),
        lambda: {"files": []},
        lambda content: all(
            isinstance(each["path"], str) and each["content_hash"] for each in content["files"]
        ),
    )
