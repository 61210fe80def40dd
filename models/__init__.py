"""The networks and linear models, and how they are trained."""
