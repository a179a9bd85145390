"""The search for whole programs: enumerating clauses, combining them, recursion and invention."""
