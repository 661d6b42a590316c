"""Training and predicting, against scikit-learn's MLPClassifier."""
