"""Playing the episodes that the loop asks for, and importing them."""
