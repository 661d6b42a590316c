"""The theorem for every depth, with its proof for the blackboard. It follows coq/Calculus.v."""

from typing import NamedTuple


class Paragraph(NamedTuple):
    """Text with $...$, the formulas that follow it, and what Coq calls this part."""

    text: str
    formulas: list[str]  # one that starts with = or + continues the one before
    in_coq: str


def _hat(layer: str) -> str:
    return rf"\hat{{\delta}}^{{({layer})}}"


_TILDE = r"\tilde{\Theta}^{(l)}"
_SLOPE = "g'(z^{(l)})"
_SHARE = rf"{_hat('r+1')} \cdot V^{{(r)}} [1; a^{{(r)}}]"

INDUCTION = {
    "The true δ": Paragraph(
        "Fix one example, and let $z^{(l)}$ and $a^{(l)}$ be the values of its forward pass. Put "
        "any vector $u$ in place of $z^{(l)}$, and run the layers above. The example's loss is "
        r"then a function $C^{(l)}(u)$, and $\delta^{(l)}$ is by definition its gradient at "
        r"$z^{(l)}$. Here $2 \le l \le L$, and $h(u)$ is what the output units make of $u$.",
        [
            r"C^{(L)}(u) = \sum_{k=1}^{K} \ell(h_k(u), y_k)",
            r"C^{(l)}(u) = C^{(l+1)}(\Theta^{(l)} [1; g(u)])",
            r"\delta_j^{(l)} = \frac{\partial C^{(l)}}{\partial u_j}(z^{(l)})",
        ],
        "C",
    ),
    "The recursion": Paragraph(
        "The backward pass takes no derivative. It computes the right sides of E5 to E8: vectors "
        r"$\hat{\delta}$ for each example $n$, and from them matrices $G$. Here $\tilde{\Theta}$ "
        r"is $\Theta$ without its bias column, $\odot$ multiplies entry by entry, and the second "
        r"formula is for $2 \le l \le L - 1$. For sigmoid outputs under squared error, the first "
        r"has the further factor $a^{(L)} \odot (1 - a^{(L)})$.",
        [
            f"{_hat('L')} = a^{{(L)}} - y",
            rf"{_hat('l')} = ({_TILDE})^{{\top}} {_hat('l+1')} \odot {_SLOPE}",
            r"G^{(l)} = \frac{1}{m} \sum_{n=1}^{m} \hat{\delta}_n^{(l+1)} [1; a_n^{(l)}]^{\top}",
            rf"+ \frac{{\lambda}}{{m}} [0, {_TILDE}]",
        ],
        "delta_hat",
    ),
    "Theorem": Paragraph(
        r"Take any depth $L \ge 2$, any widths, any $m \ge 1$, and any real weights, inputs, "
        r"targets and $\lambda$. Suppose that no ReLU has $z = 0$, and that each example's "
        "targets sum to 1 if the outputs are a softmax. Then these derivatives exist, and",
        [
            rf"\delta^{{(l)}} = {_hat('l')}",
            r"\frac{\partial J}{\partial \Theta_{ij}^{(l)}} = G_{ij}^{(l)}",
        ],
        "any_depth",
    ),
    "Lemma": Paragraph(
        r"Let the weights move along any line $\Theta + tV$. Let $u(t)$ be any path that passes "
        r"through $z^{(l)}$ at $t = 0$, with a velocity $\dot{u}$ there. A dot over a letter "
        "always means the derivative by $t$ at 0. Then $C(t) = C^{(l)}(u(t))$, worked out with "
        "the moving weights, has the derivative",
        [rf"\dot{{C}} = {_hat('l')} \cdot \dot{{u}} + \sum_{{r=l}}^{{L-1}} {_SHARE}"],
        "loss_moves",
    ),
    "Base": Paragraph(
        "The proof is by induction from $l = L$ down to 2, and uses only the calculus of one "
        "variable. At $l = L$ no weight is left, and the sum is empty. Term $k$ of the loss "
        r"depends on $u_k$ alone, and the derivations of E5 give its slope, $\hat{\delta}_k^{(L)}$."
        r" The softmax is the exception: its loss is $\log \sum_p e^{u_p} - \sum_k y_k u_k$, as "
        "the targets sum to 1, and we differentiate that along the path. Either way,",
        [r"\dot{C} = \sum_{k=1}^{K} \hat{\delta}_k^{(L)} \dot{u}_k"],
        "loss_slope",
    ),
    "Step": Paragraph(
        "Suppose that the lemma holds for layer $l + 1$. The path $u$ makes a path $w$ there, "
        "which passes through $z^{(l+1)}$. Since $g$ has a derivative at each entry of $z^{(l)}$, "
        "the product rule and the chain rule give its velocity.",
        [
            r"w(t) = (\Theta^{(l)} + tV^{(l)}) [1; g(u(t))]",
            rf"\dot{{w}} = V^{{(l)}} [1; a^{{(l)}}] + {_TILDE} ({_SLOPE} \odot \dot{{u}})",
        ],
        "layer_moves",
    ),
    "The transpose": Paragraph(
        r"Now $C(t) = C^{(l+1)}(w(t))$, so $\dot{C}$ is $\hat{\delta}^{(l+1)} \cdot \dot{w}$ plus "
        r"the terms with $r \ge l + 1$. The first part of $\dot{w}$ gives the term with $r = l$. "
        "In the second, exchange the sums over the two layers. The recursion appears, and the "
        "lemma is proved.",
        [
            rf"{_hat('l+1')} \cdot {_TILDE} ({_SLOPE} \odot \dot{{u}})",
            rf"= (({_TILDE})^{{\top}} {_hat('l+1')} \odot {_SLOPE}) \cdot \dot{{u}}",
            rf"= {_hat('l')} \cdot \dot{{u}}",
        ],
        "loss_moves",
    ),
    "The first claim": Paragraph(
        "Hold the weights still, with $V = 0$, and add $t$ to entry $j$ of $z^{(l)}$. "
        r"The lemma then says that $\delta_j^{(l)} = \hat{\delta}_j^{(l)}$.",
        [],
        "delta_hat_is_the_derivative",
    ),
    "The second claim": Paragraph(
        r"Take $l = 2$ and $u(t) = (\Theta^{(1)} + tV^{(1)}) [1; x]$, so that $C(t)$ is the "
        r"example's loss at the weights $\Theta + tV$. The lemma's first term is now its sum's "
        "missing term, with $r = 1$. Average over the examples, add the derivative of the "
        "penalty, and collect the factor of each entry of $V$, as below. Last, let $V$ have a "
        "single 1, and zeros elsewhere. That proves the theorem.",
        [
            rf"\dot{{C}} = \sum_{{r=1}}^{{L-1}} {_SHARE}",
            r"\dot{J} = \sum_{r=1}^{L-1} \sum_{i,j} G_{ij}^{(r)} V_{ij}^{(r)}",
        ],
        "cost_moves",
    ),
}
