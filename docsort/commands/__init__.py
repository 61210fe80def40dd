"""One module for each command: its options, and a call to the code that does the work."""
