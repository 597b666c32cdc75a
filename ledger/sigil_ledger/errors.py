"""What the ledger raises. Each message is one line that can be shown to the user as it is."""


class LedgerError(Exception):
    pass


class StorageError(LedgerError):
    """The state folder is full, unwritable or locked."""


class IndexBusyError(LedgerError):
    def __init__(self, share_done: float) -> None:
        state = (
            f"being rebuilt ({share_done:.0%} done)" if share_done else "in use or being rebuilt"
        )
        super().__init__(
            f"the ledger's index is {state}, so past turns are left out for now; "
            "`sigil log` waits for it"
        )


class NewerFormatError(LedgerError):
    def __init__(self, where: str, found: int, supported: int) -> None:
        super().__init__(
            f"{where} has format version {found}, and this Sigil reads up to version {supported}; "
            "upgrade Sigil, or set SIGIL_STATE_DIR to another folder"
        )


class DamagedError(LedgerError):
    """Stored content is unreadable, or no longer matches its hash."""


class InputError(LedgerError):
    """An id, time, filter or path that cannot be used."""


class NotFoundError(InputError):
    pass


class ForgottenError(InputError):
    def __init__(self, object_id: str) -> None:
        super().__init__(
            f"{object_id[:15]} was removed by `sigil log forget`, as it may have held a copy; "
            "it can no longer be shown or replayed"
        )


class AmbiguousIdError(InputError):
    pass
