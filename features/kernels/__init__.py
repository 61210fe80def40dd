"""Compiled code on arrays, and what runs it."""
