"""Preferences and facts about projects, kept from one conversation to the next."""
