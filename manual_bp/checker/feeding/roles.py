"""What an argument or a function is for, by its name. A wrong guess only costs a failed call."""

import re

_NUMBER_OF = r"(^|_)(n|num|no|nb|nr|size|dim)_?(of_)?"
_WIDTH = r"\w*(size|dim|dims|_n|num|nodes|units|count|len|neurons|layer)$"
_ROLES = {  # the first that matches
    "rate": r"rate|^l_?r?$|^lr|^eta|_eta$|alpha|alfa|^step(_size)?$|tasa|taxa|taux",
    "batch": r"batch.*(size|len)|size.*batch|^bs$",
    "epochs": r"epo[ck]|époc|iter|^n?_?steps$|^passes$",
    "penalty": r"^reg|lambda|lmbda|^lam|^l2|decay|momentum|dropout|^tol",
    "quiet": r"verbose|print|plot|show|debug|log_|interval",
    "activation": r"activ.*(fun|fn|type|name)|^activation$|^act(_?fn|_?func)?$",
    "n_hidden": r"hid|ocult|cach[eé]e|^n?_?h\d?$|^d1$",
    "n_in": rf"{_NUMBER_OF}(in|feat|entra|x$)|^(in|feat|entrada|vocab){_WIDTH}|^d$",
    "n_out": rf"{_NUMBER_OF}(out|class|label|sal|y$)|^(out|salida){_WIDTH}|^k$",
    "sizes": r"sizes|dims|layers?(_?size|_?list)?$|struct|topolog|archi|shape|widths|lengths|capas",
    "count": r"^(m|n|n_samples|num_(examples|samples|train)|m_train)$",
    "net": r"^(net|nn|model|network|mlp|red)$",
    "output": r"^(out(put)?|o|pred\w*|y_?(hat|pred)\w*|salida|probs?)$",
    "y": r"^[yt]s?(\d|_|$)|^yt|_y(_|$)|label|lbl|target|truth|expected|desired|outputs|etiquet",
    "X": r"^xs?(\d|_|$|t)|_x(_|$)|input|feature|image|img|sample|entrada|sequence|pattern",
    "data": r"data|set$|batch|examples|datos|train",
}
_STAGES = {
    "start": r"init|create|build|make|crear",
    "add": r"^add",
    "update": r"update|apply|actualiz|^step$",
    "backward": r"^(?!descen|numer).*(back|grad(?!.*desc)|retro|bwd|bprop|lossfun)",
    "train": r"train|fit|sgd|learn|entren|trein|descen|optimi|model$|^__call__$",
    "forward": r"forw|feed|propag|predict|fwd|fprop|run|think",
}


def role(parameter: str) -> str:
    return _first(_ROLES, parameter)


def stage(function: str) -> str:
    return _first(_STAGES, function.rpartition(".")[2])


def _first(patterns: dict[str, str], name: str) -> str:
    return next((key for key, pattern in patterns.items() if re.search(pattern, name.lower())), "")
