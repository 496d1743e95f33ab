"""Branch and bound over the branches of `if`, and the proofs that it yields."""
