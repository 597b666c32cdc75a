from sigil_sh.config.section import Section


class MemorySettings(Section):
    enabled: bool = True
    writable: bool = True
