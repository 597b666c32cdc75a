"""Sigil: the shell, its glyphs and the command line."""

__version__ = "0.1.0"
