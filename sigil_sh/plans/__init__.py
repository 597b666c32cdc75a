"""`/plan` and `/task`: steps that the user accepts, and the turns that carry them out."""
