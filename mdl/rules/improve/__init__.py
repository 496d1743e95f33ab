"""The search beyond the proof: annealing over a pool of atoms that keeps gaining new ones."""
