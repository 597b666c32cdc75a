"""The commands that say whether a turn has left the project in order."""
