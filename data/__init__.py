"""Users' files to texts and labels and back; named corpora; splits."""
