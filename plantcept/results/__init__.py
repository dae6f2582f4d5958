"""What `measure` finds: the trait table, and its comparison with reference measurements."""
