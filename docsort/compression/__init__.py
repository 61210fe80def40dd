"""Make a trained model smaller, or teach a small one from it."""
