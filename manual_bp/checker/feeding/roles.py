"""What an argument or a variable is for, by its name. A wrong guess only costs a failed call."""

import re

_ROLES = {  # the first that matches
    "rate": r"rate|^l_?r$|^lr|^l$|^eta|_eta$|alpha|alfa|^step(_size)?$|tasa|taxa|taux",
    "batch": r"batch.*(size|len)|size.*batch|^bs$",
    "epochs": r"epo[ck]|époc|iter|^n?_?steps$|^passes$",
    "penalty": r"^reg|lambda|lmbda|^lam|^l2|decay|momentum|dropout|^tol",
    "quiet": r"verbose|print|plot|show|debug|log_|interval",
    "sizes": r"sizes|dims|layers?(_?(sizes?|list))?$|struct|topolog|archi|shape|widths|lengths|capas|neurons$",
    "n_hidden": r"hid|ocult|cach[eé]|^n?_?h\d?$|^[dh]1$",
    "n_in": r"((n|num|no|nb|size|dim)_?(of_)?(in|feat|entra|x$))|((in|feat|entrada)\w*(size|dim|n$|num|nodes|units|count|len|neur|layer))|vocab\w*(size|dim)|^d$",
    "n_out": r"((n|num|no|nb|size|dim)_?(of_)?(out|class|label|sal|y$))|((out|salida)\w*(size|dim|n$|num|nodes|units|count|len|neur|layer))|^k$",
    "count": r"^(m|n|n_samples|num_(examples|samples|train)|m_train)$",
    "output": r"^(out(put)?|o|pred\w*|y_?(hat|pred)\w*|salida|probs?)$",
    "y": r"^(y|t|d)s?(\d|_|$|t)|(^|_)y(_|$)|label|lbl|target|truth|expected|desired|outputs|answer|etiquet|salidas",
    "X": r"^xs?(\d|_|$|t)|(^|_)x(_|$)|input|feature|image|img|sample|entrada|sequence|pattern",
    "data": r"data|set$|batch|examples|datos|train",
}


def role(name: str) -> str:
    return next((r for r, pattern in _ROLES.items() if re.search(pattern, name.lower())), "")
