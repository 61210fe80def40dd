"""What trains any model: validation rows, the blend and the policy."""
