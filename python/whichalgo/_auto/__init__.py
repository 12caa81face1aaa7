"""`AutoClassifier` and `AutoRegressor`: the best model that a time budget allows."""
