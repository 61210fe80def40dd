"""The papers' corpora by name."""
