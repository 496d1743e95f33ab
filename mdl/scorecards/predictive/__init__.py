"""The default pick: a Bayesian mixture, a test for any signal, and the nearest short scorecard."""
