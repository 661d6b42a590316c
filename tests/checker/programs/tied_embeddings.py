"""Word vectors looked up by index, with repeats, and used again as the output layer."""

import numpy as np

rng = np.random.default_rng(22)
contexts = np.array([[0, 1], [1, 2], [2, 2], [3, 0], [1, 4]])
following = np.array([2, 3, 0, 4, 1])
слова = rng.normal(0, 0.5, (5, 3))
слой = rng.normal(0, 0.5, (6, 3))

for _ in range(100):
    вход = слова[contexts].reshape(5, 6)
    смысл = np.tanh(вход @ слой)
    scores = смысл @ слова.T
    log_p = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
    loss = -log_p[np.arange(5), following].sum()

    d_scores = np.exp(log_p) - np.eye(5)[following]
    dz = d_scores @ слова * (1 - смысл**2)
    d_words = d_scores.T @ смысл
    np.add.at(d_words, contexts, (dz @ слой.T).reshape(5, 2, 3))
    слой -= 0.1 * вход.T @ dz
    слова -= 0.1 * d_words

print(loss)
