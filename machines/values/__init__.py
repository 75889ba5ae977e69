"""Values that are checked when they are made, and their strict JSON."""
