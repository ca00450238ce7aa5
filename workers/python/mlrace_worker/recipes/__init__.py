"""Writes a contender as a Python file that needs only its framework. See docs/recipes.md."""
