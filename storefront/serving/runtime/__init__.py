"""What a process keeps in memory for each store: parts that change apart."""
