"""Texts to tokens, vocabularies, TF-IDF n-grams, word vectors and NDM rankings."""
