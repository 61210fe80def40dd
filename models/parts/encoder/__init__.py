"""A pretrained, BERT-shaped sentence encoder with a linear head."""
