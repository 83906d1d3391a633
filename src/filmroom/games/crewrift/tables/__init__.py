"""An episode's evidence as rows of the warehouse."""
