"""From a pile of texts to labels: which rows to ask about, and a page that asks."""
