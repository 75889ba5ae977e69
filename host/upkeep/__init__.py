"""Going over a whole store: to recover, to verify and to prune."""
