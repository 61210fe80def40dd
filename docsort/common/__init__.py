"""What every layer uses: errors, notes and progress."""
