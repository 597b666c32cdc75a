from pydantic import Field

from sigil_sh.config.section import Section


class MemorySettings(Section):
    enabled: bool = True
    """Whether memory reaches the model at all."""
    writable: bool = True
    """Whether the model has `remember` and `forget`."""
    prompt_bytes: int = Field(default=3000, ge=200, le=32_000)
