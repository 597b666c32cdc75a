"""One module for each table of `config.toml`."""
