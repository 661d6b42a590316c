"""A character RNN: the state carries over between chunks, and gradients are clipped for Adagrad."""

import numpy as np

rng = np.random.default_rng(18)
text = "abracadabra " * 6
letters = sorted(set(text))
codes = [letters.index(letter) for letter in text]
n = len(letters)
E, R, D = rng.normal(0, 0.4, (n, 5)), rng.normal(0, 0.4, (5, 5)), rng.normal(0, 0.4, (n, 5))


def chunk_gradients(chunk, state):
    states, probs, loss = [state], [], 0
    for t in range(len(chunk) - 1):
        states.append(np.tanh(E[chunk[t]] + R @ states[t]))
        e = np.exp(D @ states[-1])
        probs.append(e / e.sum())
        loss -= np.log(probs[t][chunk[t + 1]])
    dE, dR, dD = np.zeros_like(E), np.zeros_like(R), np.zeros_like(D)
    from_later = np.zeros(5)
    for t in reversed(range(len(chunk) - 1)):
        d_scores = probs[t].copy()
        d_scores[chunk[t + 1]] -= 1
        dD += np.outer(d_scores, states[t + 1])
        dz = (D.T @ d_scores + from_later) * (1 - states[t + 1] ** 2)
        dE[chunk[t]] += dz
        dR += np.outer(dz, states[t])
        from_later = R.T @ dz
    return loss, (dE, dR, dD), states[-1]


memory = [np.zeros_like(p) for p in (E, R, D)]
state = np.zeros(5)
for start in range(0, len(codes) - 6, 6):
    loss, grads, state = chunk_gradients(codes[start : start + 7], state)
    for param, grad, squares in zip((E, R, D), grads, memory, strict=True):
        np.clip(grad, -1, 1, out=grad)
        squares += grad**2
        param -= 0.1 * grad / np.sqrt(squares + 1e-8)
print(loss)
