"""Models for runtimes that do not have docsort."""
