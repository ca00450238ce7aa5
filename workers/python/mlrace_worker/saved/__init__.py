"""Reads what the Hugging Face libraries save beside a model's weights."""
