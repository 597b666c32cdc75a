from sigil_sh.config.section import Section


class WebSettings(Section):
    enabled: bool = False
