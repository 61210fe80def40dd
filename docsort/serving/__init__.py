"""HTTP: the service for a model, and the server that it shares with the labelling page."""
