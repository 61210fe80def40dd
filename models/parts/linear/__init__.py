"""Linear models on TF-IDF of word or character n-grams."""
