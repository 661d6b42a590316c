"""An exception of the user's, as a report words it."""

_ADVICE = {
    "'xrange'": "That is Python 2; use range.",
    "Missing parentheses": "That is Python 2.",
    "'iteritems'": "That is Python 2; use items.",
    "as_matrix": "pandas has removed it; use .to_numpy().",
    "only 0-dimensional arrays": "NumPy no longer turns an array into a number; use .item().",
    "module 'numpy' has no": "NumPy has removed it.",
    "was removed in the NumPy": "",
    "EOFError": "It waits for input from the keyboard.",
    "SystemExit": "It calls exit().",
}


def in_one_line(error: BaseException) -> tuple[str, bool]:
    """The message, with advice if its cause is a known one; and whether it is."""
    cause = error.msg if isinstance(error, SyntaxError) else str(error)
    message = f"{type(error).__name__}: {cause.strip().partition(chr(10))[0][:300]}".rstrip(": ")
    for sign, advice in _ADVICE.items():
        if sign in message:
            return f"{message.rstrip('.?')}. {advice}".strip(), True
    return message, False
