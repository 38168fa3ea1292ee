"""A bootstrap host, three nodes and an API server on one machine. docs/development.md says how to use it."""
