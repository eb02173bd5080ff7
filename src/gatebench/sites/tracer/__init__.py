"""Follows a status backward through the model, from each exit to the places that make it fail."""
