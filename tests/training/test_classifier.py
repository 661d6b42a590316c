import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import manual_bp as mb
from manual_bp.training.classifier import BackpropClassifier

X, y = load_iris(return_X_y=True)


@parametrize_with_checks(
    [BackpropClassifier(), BackpropClassifier(8, optimizer="adam", output="softmax")]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_and_a_search():
    pipeline = Pipeline([("pca", PCA(3)), ("net", BackpropClassifier(iterations=50))])
    names = np.array(["setosa", "versicolor", "virginica"])[y]
    search = GridSearchCV(pipeline, {"net__lam": [1e4, 0.1]}, cv=3).fit(X, names)
    assert search.best_params_ == {"net__lam": 0.1}
    assert search.best_score_ > 0.9


def test_it_is_the_same_training():
    classifier = BackpropClassifier(5, lam=1, random_state=3).fit(X, y)
    model = mb.train(X, y, 5, lam=1, seed=3)
    assert classifier.model_.net == model.net
    h = model.outputs(X)
    assert classifier.predict_proba(X) == pytest.approx(h / h.sum(axis=1, keepdims=True))
