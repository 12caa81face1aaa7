"""The configurations of the `builtin:tabular` knowledge base, and the learners behind them."""
