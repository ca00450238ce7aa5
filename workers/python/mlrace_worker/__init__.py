"""The Python worker of mlrace. docs/protocol.md describes what it answers."""
