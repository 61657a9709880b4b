"""What [public] says of the tables: the cells that stay empty, and the totals that are met."""
