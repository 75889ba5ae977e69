"""Looking at a store. Nothing here writes."""
