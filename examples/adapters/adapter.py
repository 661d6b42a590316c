# This is read as if it were the end of the submission, so it can use the submission's names.
def adapter(thetas, X, Y, alpha):
    net = Perceptron(*(theta.T for theta in thetas))  # noqa: F821
    net.learn(X, Y, alpha)
    return [net.lower.T, net.upper.T]
