"""The commands as whole processes, against the scripts that one would write instead."""

import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd

from benchmarks.training.cases import CASES
from benchmarks.training.clock import now_for_children

ITERATIONS = 50
TRAIN = """
import pickle, sys
import pandas as pd
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
X = pd.read_csv("data.csv")
y = X.pop("label")
mlp = MLPClassifier(int(sys.argv[1]), solver="lbfgs", max_iter=int(sys.argv[2]), random_state=0)
model = make_pipeline(StandardScaler(), mlp).fit(X, y)
print(model.score(X, y))
pickle.dump(model, open("model.pkl", "wb"))
"""
PREDICT = """
import pickle, sys
import pandas as pd
X = pd.read_csv("data.csv").drop(columns="label")
y = pickle.load(open("model.pkl", "rb")).predict(X)
pd.DataFrame({"prediction": y}).to_csv(sys.stdout, index=False)
"""


def process(folder, *arguments):
    """The quicker of two runs, and what it printed."""
    times = []
    for _ in range(2):
        start = now_for_children()
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        times.append(now_for_children() - start)
    return min(times), done.stdout


def commands(names):
    print("| Data | Command | manual-bp | pandas and scikit-learn | Ratio |")
    print("| --- " * 5 + "|")
    for name in names:
        case = CASES[name]()
        limits = "--hidden", case.hidden, "--iterations", ITERATIONS
        pairs = {
            "train": (("data.csv", *limits, "-o", "model.npz"), (TRAIN, case.hidden, ITERATIONS)),
            "predict": (("model.npz", "data.csv"), (PREDICT,)),
        }
        with tempfile.TemporaryDirectory() as folder:
            frame = pd.DataFrame(case.X).add_prefix("x").assign(label=case.y)
            frame.to_csv(f"{folder}/data.csv", index=False, float_format="%.6g")
            for command, (arguments, script) in pairs.items():
                ours = process(folder, "-m", "manual_bp", command, *arguments)
                theirs = process(folder, "-c", *script)
                for _, printed in (ours, theirs) if command == "predict" else ():
                    assert (np.array(printed.split()[1:], int) == case.y).mean() >= case.target
                times = f"{ours[0]:.2f} s | {theirs[0]:.2f} s | {theirs[0] / ours[0]:.1f}×"
                print(f"| {name} | {command} | {times} |", flush=True)
