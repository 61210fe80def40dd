"""Convolutional networks on word vectors."""
