import time


def table(title, header, rows):
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def timed(check, *problem):
    """A verdict and its CPU seconds. Everything runs on one thread, so load changes them little."""
    start = time.process_time()
    return check(*problem), time.process_time() - start


def seconds(check, problem, verdict):
    """The best time within half a second of tries, and the verdict if it is not the right one."""
    times = []
    while sum(times) < 0.5:
        found, taken = timed(check, *problem)
        times.append(taken)
    return f"{min(times):.2g} s" + ("" if found == verdict else f" (says {found})")
