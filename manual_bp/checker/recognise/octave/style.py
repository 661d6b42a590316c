"""Exercise 4 in its own language: `[J grad] = nnCostFunction(...)` in Octave or MATLAB."""

import re
from typing import Any

import numpy as np

from manual_bp.checker.recognise.exchange import Answer
from manual_bp.checker.recognise.styles.ng import Ng
from manual_bp.checker.recognise.styles.transcript import SPARSE, Transcript


class OctaveTranscript(Transcript):
    """The same record, in Octave's syntax."""

    def assignment(self, name: str, value: Any) -> str:
        matrix = np.atleast_2d(value)
        if matrix.size > SPARSE > np.count_nonzero(matrix):
            at = np.flatnonzero(matrix.ravel("F"))
            return (
                f"{name} = zeros{matrix.shape};\n"
                f"{name}({self.literal(at + 1)}) = {self.literal(matrix.ravel('F')[at])};"
            )
        return f"{name} = {self.literal(matrix)};"

    def literal(self, value: Any) -> str:
        rows = (" ".join(f"{entry:.17g}" for entry in row) for row in np.atleast_2d(value))
        return f"[{'; '.join(rows)}]"

    def finish(self) -> Answer:
        answer = super().finish()
        if self.written and not self.error:
            texts = [*answer.costs, *(text for layer in answer.layers.values() for text in layer)]
            count = 1 + max((int(re.findall(r"\[(\d+)\]", text)[0]) for text in texts), default=0)
            outputs = ", ".join(f"out{i + 1}" for i in range(count))
            answer.script[-1] = answer.script[-1].replace("result", f"[{outputs}]", 1) + ";"
        return answer


def translated(expression: str) -> str:
    """One of the expressions of results.py, in Octave."""
    text = re.sub(r"result\[(\d+)\]", lambda m: f"out{int(m[1]) + 1}", expression)
    text = re.sub(r"\[(\d+)\]", lambda m: f"{{{int(m[1]) + 1}}}", text)
    text = (
        re.sub(r"(\d+):", lambda m: f"{int(m[1]) + 1}:", text).replace("[", "(").replace("]", ")")
    )
    text = re.sub(r"np\.insert\((.*), 0, 0, axis=1\)", r"\1", text)
    text = re.sub(r"np\.ravel\((.*?)\)", r"\1", text)
    text = re.sub(r'(.*)\.reshape\((\d+), (\d+), order="F"\)', r"reshape(\1, \2, \3)", text)
    return re.sub(r"(.*)\.reshape\((\d+), (\d+)\)", r"reshape(\1, \3, \2)'", text)


class OctaveNg(Ng):
    language = "octave"
    transcript = OctaveTranscript

    @property
    def fits(self) -> bool:
        return not self.steps

    def conventions(self) -> dict[str, dict[str, str]]:
        conventions = super().conventions()
        conventions["params"] = {"column": ""}
        conventions["order"] = dict(reversed(conventions["order"].items()))
        conventions["y"] = {"column": "", "row": conventions["y"]["row"]}
        del conventions["inputs"]["flat"], conventions["inputs"]["ones-flat"]
        return conventions
