"""Skills and commands: Markdown files that the model loads, or the user calls as /name."""
