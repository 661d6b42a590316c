"""Layers with right, hand-written backward passes. Each is a function that returns the pair."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit


def dense():
    def forward(x, w, b):
        return x @ w + b, (x, w)

    def backward(dout, cache):
        x, w = cache
        return dout @ w.T, x.T @ dout, dout.sum(axis=0)

    return forward, backward


def relu_block():
    def forward(x, w1, w2):
        h = np.maximum(x @ w1, 0)
        return x + h @ w2, (x, w1, w2, h)

    def backward(dout, cache):
        x, w1, w2, h = cache
        dz = (dout @ w2.T) * (h > 0)
        return dout + dz @ w1.T, x.T @ dz, h.T @ dout

    return forward, backward


def convolution():
    def forward(x, w, b):
        padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
        windows = sliding_window_view(padded, (3, 3), axis=(2, 3))
        out = np.tensordot(windows, w, axes=([1, 4, 5], [1, 2, 3])) + b
        return out.transpose(0, 3, 1, 2), (windows, w)

    def backward(dout, cache):
        windows, w = cache
        padded = np.pad(dout, [(0, 0), (0, 0), (1, 1), (1, 1)])
        around = sliding_window_view(padded, (3, 3), axis=(2, 3))
        dx = np.tensordot(around, w[:, :, ::-1, ::-1], axes=([1, 4, 5], [0, 2, 3]))
        dw = np.tensordot(dout, windows, axes=([0, 2, 3], [0, 2, 3]))
        return dx.transpose(0, 3, 1, 2), dw, dout.sum(axis=(0, 2, 3))

    return forward, backward


def max_pool():
    def forward(x):
        n, c, h, w = x.shape
        windows = x.reshape(n, c, h // 2, 2, w // 2, 2)
        return windows.max(axis=(3, 5)), (windows, x.shape)

    def backward(dout, cache):
        windows, shape = cache
        mask = windows == windows.max(axis=(3, 5), keepdims=True)
        share = mask / mask.sum(axis=(3, 5), keepdims=True, dtype=dout.dtype)
        return (share * dout[:, :, :, None, :, None]).reshape(shape)

    return forward, backward


def average_pool():
    def forward(x):
        n, c, h, w = x.shape
        return x.reshape(n, c, h // 2, 2, w // 2, 2).mean(axis=(3, 5))

    def backward(dout, x):
        return dout.repeat(2, axis=2).repeat(2, axis=3) / 4

    return forward, backward


def layer_norm():
    def forward(x, gamma, beta):
        std = np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
        unit = (x - x.mean(axis=1, keepdims=True)) / std
        return gamma * unit + beta, (unit, std, gamma)

    def backward(dout, cache):
        unit, std, gamma = cache
        dunit = dout * gamma
        along = unit * (dunit * unit).mean(axis=1, keepdims=True)
        dx = (dunit - dunit.mean(axis=1, keepdims=True) - along) / std
        return dx, (dout * unit).sum(axis=0), dout.sum(axis=0)

    return forward, backward


def batch_norm():
    def forward(x, gamma, beta):
        centred = x - x.mean(axis=0)
        variance = (centred**2).mean(axis=0)
        return gamma * centred / np.sqrt(variance + 1e-5) + beta, (centred, variance, gamma)

    def backward(dout, cache):
        centred, variance, gamma = cache
        inverse = 1 / np.sqrt(variance + 1e-5)
        dvariance = -0.5 * (dout * gamma * centred).sum(axis=0) * inverse**3
        dcentred = dout * gamma * inverse + 2 * centred * dvariance / len(dout)
        dx = dcentred - dcentred.mean(axis=0)
        return dx, (dout * centred * inverse).sum(axis=0), dout.sum(axis=0)

    return forward, backward


def rms_norm():
    def forward(x, gain):
        rms = np.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-6)
        return gain * x / rms, (x / rms, rms, gain)

    def backward(dout, cache):
        unit, rms, gain = cache
        along = unit * (dout * gain * unit).mean(axis=1, keepdims=True)
        return (dout * gain - along) / rms, (dout * unit).sum(axis=0)

    return forward, backward


def softmax():
    def forward(x):
        e = np.exp(x - x.max(axis=1, keepdims=True))
        p = e / e.sum(axis=1, keepdims=True)
        return p, {"p": p}

    def backward(dout, cache):
        p = cache["p"]
        return p * (dout - (dout * p).sum(axis=1, keepdims=True))

    return forward, backward


def cross_entropy():
    def forward(logits, labels):
        shifted = logits - logits.max(axis=1, keepdims=True)
        log_p = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        return -log_p[np.arange(len(labels)), labels].mean(), (log_p, labels)

    def backward(dout, cache):
        log_p, labels = cache
        error = np.exp(log_p)
        error[np.arange(len(labels)), labels] -= 1
        return dout * error / len(labels)

    return forward, backward


def gelu():
    c = (2 / np.pi) ** 0.5

    def forward(x):
        return 0.5 * x * (1 + np.tanh(c * (x + 0.044715 * x * x * x)))

    def backward(dout, x):
        t = np.tanh(c * (x + 0.044715 * x * x * x))
        inner = c * (1 + 0.134145 * x * x)
        return dout * 0.5 * (1 + t + x * (1 - t * t) * inner)

    return forward, backward


def swiglu():
    def forward(x, w, v):
        a, b = x @ w, x @ v
        return a * expit(a) * b, (x, w, v, a, b)

    def backward(dout, cache):
        x, w, v, a, b = cache
        s = expit(a)
        da = dout * b * (s + a * s * (1 - s))
        db = dout * a * s
        return da @ w.T + db @ v.T, x.T @ da, x.T @ db

    return forward, backward


def dropout():
    rng = np.random.default_rng(0)

    def forward(x):
        keep = rng.random(x.shape) < 0.8
        return x * keep / 0.8, (keep,)

    def backward(dout, cache):
        (keep,) = cache
        return dout * keep / 0.8

    return forward, backward


def embedding():
    def forward(table, tokens):
        return table[tokens]

    def backward(dout, table, tokens):
        dtable = np.zeros_like(table)
        np.add.at(dtable, tokens, dout)
        return dtable

    return forward, backward


def rnn():
    def forward(x, h0, wx, wh):
        hs = [h0]
        for step in x:
            hs.append(np.tanh(step @ wx + hs[-1] @ wh))
        return np.stack(hs[1:]), (x, hs, wx, wh)

    def backward(dout, cache):
        x, hs, wx, wh = cache
        dx, dh, dwx, dwh = np.zeros_like(x), 0, 0, 0
        for t in reversed(range(len(x))):
            dz = (dout[t] + dh) * (1 - hs[t + 1] ** 2)
            dwx = dwx + x[t].T @ dz
            dwh = dwh + hs[t].T @ dz
            dx[t], dh = dz @ wx.T, dz @ wh.T
        return dx, dh, dwx, dwh

    return forward, backward


def lstm():
    def forward(x, w, b):
        h = c = np.zeros((x.shape[1], len(b) // 4), x.dtype)
        hs, steps = [], []
        for step in x:
            joined = np.hstack([step, h])
            zi, zf, zo, zg = np.hsplit(joined @ w + b, 4)
            i, f, o, g = expit(zi), expit(zf), expit(zo), np.tanh(zg)
            before, c = c, f * c + i * g
            h = o * np.tanh(c)
            hs.append(h)
            steps.append((joined, i, f, o, g, before, c))
        return (np.stack(hs), c), (steps, w, x.shape[2])

    def backward(upstream, cache):
        (dhs, dc), (steps, w, width) = upstream, cache
        dxs, dh, dw, db = [], 0, 0, 0
        for dout, (joined, i, f, o, g, before, c) in zip(dhs[::-1], steps[::-1], strict=True):
            dh = dh + dout
            dc = dc + dh * o * (1 - np.tanh(c) ** 2)
            di, df = dc * g * i * (1 - i), dc * before * f * (1 - f)
            dz = np.hstack([di, df, dh * np.tanh(c) * o * (1 - o), dc * i * (1 - g * g)])
            dw, db = dw + joined.T @ dz, db + dz.sum(axis=0)
            dx, dh = np.hsplit(dz @ w.T, [width])
            dxs.append(dx)
            dc = dc * f
        return np.stack(dxs[::-1]), dw, db

    return forward, backward


def gru_cell():
    def forward(x, h, w, u):
        (xr, xz, xn), (hr, hz, hn) = np.hsplit(x @ w, 3), np.hsplit(h @ u, 3)
        r, z = expit(xr + hr), expit(xz + hz)
        n = np.tanh(xn + r * hn)
        return (1 - z) * n + z * h, (x, h, w, u, r, z, n, hn)

    def backward(dout, cache):
        x, h, w, u, r, z, n, hn = cache
        dn = dout * (1 - z) * (1 - n * n)
        dr, dz = dn * hn * r * (1 - r), dout * (h - n) * z * (1 - z)
        from_x, from_h = np.hstack([dr, dz, dn]), np.hstack([dr, dz, dn * r])
        return from_x @ w.T, dout * z + from_h @ u.T, x.T @ from_x, h.T @ from_h

    return forward, backward


def attention():
    def forward(q, k, v):
        scale = q.shape[-1] ** -0.5
        visible = np.tri(q.shape[1], dtype=bool)
        scores = np.where(visible, q @ k.mT * scale, -np.inf)
        e = np.exp(scores - scores.max(axis=-1, keepdims=True))
        p = e / e.sum(axis=-1, keepdims=True)
        return p @ v, (q, k, v, p, scale)

    def backward(dout, cache):
        q, k, v, p, scale = cache
        dp = dout @ v.mT
        dscores = p * (dp - (dp * p).sum(axis=-1, keepdims=True)) * scale
        return dscores @ k, dscores.mT @ q, p.mT @ dout

    return forward, backward


def rotary():
    def angles(x):
        half = x.shape[1] // 2
        theta = np.arange(len(x))[:, None] * 1e4 ** (-np.arange(half) / half)
        return np.cos(theta).astype(x.dtype), np.sin(theta).astype(x.dtype)

    def forward(x):
        (a, b), (cos, sin) = np.hsplit(x, 2), angles(x)
        return np.hstack([a * cos - b * sin, a * sin + b * cos])

    def backward(dout, x):
        (da, db), (cos, sin) = np.hsplit(dout, 2), angles(x)
        return np.hstack([da * cos + db * sin, db * cos - da * sin])

    return forward, backward


def linear_solve():
    def forward(a, b):
        x = np.linalg.solve(a, b)
        return x, (a, x)

    def backward(dout, cache):
        a, x = cache
        db = np.linalg.solve(a.T, dout)
        return -db @ x.T, db

    return forward, backward
