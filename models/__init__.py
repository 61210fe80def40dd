"""A model: its parts, their blend, and the policy that turns probabilities into answers."""
