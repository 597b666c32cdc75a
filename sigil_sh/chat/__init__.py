"""`sigil chat`: the terminal's conversation, with each effect approved as it comes."""
