"""The Model Context Protocol, both ways. Only `session`, `transports` and `serving` use the SDK."""
