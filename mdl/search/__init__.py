"""What the searches of both families share: budget, packed rows, frontier, atoms and bank."""
