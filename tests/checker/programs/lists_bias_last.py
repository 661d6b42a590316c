"""Plain lists of floats. Each neuron's last weight is its bias."""

import math
import random

random.seed(3)


def new_layer(inputs, neurons):
    return [[random.uniform(-1, 1) for _ in range(inputs + 1)] for _ in range(neurons)]


def run(network, row):
    signals = [row]
    for layer in network:
        outputs = []
        for neuron in layer:
            total = neuron[-1]
            for i, value in enumerate(signals[-1]):
                total += neuron[i] * value
            outputs.append(1 / (1 + math.exp(-total)))
        signals.append(outputs)
    return signals


def learn(network, row, wanted, rate):
    signals = run(network, row)
    errors = [got - want for got, want in zip(signals[-1], wanted, strict=True)]
    for k in reversed(range(len(network))):
        below = [0.0] * len(signals[k])
        for j, neuron in enumerate(network[k]):
            delta = errors[j] * signals[k + 1][j] * (1 - signals[k + 1][j])
            for i, value in enumerate(signals[k]):
                below[i] += delta * neuron[i]
                neuron[i] -= rate * delta * value
            neuron[-1] -= rate * delta
        errors = below


examples = [([0.1, 0.9], [1, 0]), ([0.8, 0.3], [0, 1]), ([0.4, 0.7], [1, 0]), ([0.9, 0.5], [0, 1])]
network = [new_layer(2, 3), new_layer(3, 2)]
for _ in range(100):
    for row, wanted in examples:
        learn(network, row, wanted, 0.5)
print(run(network, [0.2, 0.8])[-1])
