"""Layers whose backward pass PyTorch or JAX calls."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from manual_bp.gradcheck.arrays import bits, is_short, is_tensor, jax_float64
from manual_bp.gradcheck.layers.adapter import (
    Adapter,
    Arguments,
    ForwardPass,
    Values,
    floats,
)


class TorchLayer(Adapter):
    """A `torch.autograd.Function`, a module, or any function of tensors.

    If some inputs require a gradient, those are checked, and otherwise all that hold floats.
    """

    def __init__(self, layer: Any, inputs: tuple[Any, ...], keywords: Values) -> None:
        self.torch = torch = sys.modules["torch"]
        if getattr(layer, "__name__", "") == "apply":
            layer = getattr(layer, "__self__", layer)
        self.module = layer if isinstance(layer, torch.nn.Module) else None
        is_class = isinstance(layer, type)
        self.function = layer.apply if is_class else layer
        named = getattr(layer, "forward", layer)
        if is_class and layer.setup_context is torch.autograd.Function.setup_context:
            named = partial(named, None)  # the context
        inputs = tuple(torch.tensor(x) if isinstance(x, np.ndarray) else x for x in inputs)
        super().__init__(Arguments(named, inputs, keywords))
        leaves = (item for leaves in self.arguments.leaves for item in leaves.items())
        self.tensors = {name: leaf for name, leaf in leaves if is_tensor(leaf) and bits(leaf)}
        marked = {name: leaf for name, leaf in self.tensors.items() if leaf.requires_grad}
        self.variables = marked or dict(self.tensors)
        if unchecked := [name for name in self.tensors if name not in self.variables]:
            self.notes.append(f"Not checked, as they need no gradient: {', '.join(unchecked)}.")
        self.is_marked = bool(marked)
        self.state: Values = {}
        if self.module is not None:
            self.state = dict([*layer.named_parameters(), *layer.named_buffers()])
            own = {f"self.{name}": p for name, p in layer.named_parameters() if p.requires_grad}
            self.parameters = set(own)
            self.variables |= own

    def forward(self, values: Values) -> ForwardPass:
        torch = self.torch
        widen = any(bits(values[name]) > bits(given) for name, given in self.variables.items())

        def constant(tensor: Any) -> Any:
            short = widen and is_short(tensor)
            return tensor.to(torch.promote_types(tensor.dtype, torch.float64)) if short else tensor

        with torch.enable_grad():
            variables = {name: value.requires_grad_() for name, value in values.items()}
            # Copies are not leaves of the graph, so a layer may declare that it works in place.
            given = {name: variables[name].clone() for name in values if name in self.tensors}
            histories = {name: tensor.grad_fn for name, tensor in given.items()}
            constants = {name: constant(tensor) for name, tensor in self.tensors.items()}
            inputs = tuple(self.arguments.with_values(constants | given))
            keywords = self.arguments.keywords
            keywords = {k: constant(v) if is_tensor(v) else v for k, v in keywords.items()}
            if self.module is None:
                result = self.function(*inputs, **keywords)
            else:
                state = {k: constant(variables.get(f"self.{k}", v)) for k, v in self.state.items()}
                result = torch.func.functional_call(self.module, state, inputs, keywords)
                for name, buffer in self.module.named_buffers():  # as a plain call would leave it
                    if name in state and state[name].shape == buffer.shape:
                        buffer.data.copy_(state[name].detach())
        # An output outside the graph is marked as having no gradient, unless all are.
        outputs = [output for output in floats(result) if is_tensor(output)]
        outputs = [output for output in outputs if output.requires_grad] or outputs

        def backward(upstream: list[Any]) -> Values:
            if not outputs[0].requires_grad:
                return {}
            wanted = list(variables.values())
            found = torch.autograd.grad(outputs, wanted, upstream, True, allow_unused=True)
            gradients = dict(zip(variables, found, strict=True))
            if not self.is_marked:
                omitted = (name for name in given if gradients[name] is None)
                self.doubts |= dict.fromkeys(omitted, _OMITTED)
            return gradients

        kept = {name: tensor for name, tensor in given.items() if tensor.grad_fn is histories[name]}
        return ForwardPass([output.detach() for output in outputs], backward, kept)


_OMITTED = "If it is meant to have no gradient, set requires_grad on the inputs that have one."

_QUICKLY = {"xla_backend_optimization_level": 0}  # a few hundred calls repay no optimising


class JaxLayer(Adapter):
    """A `jax.custom_vjp` function, or any function of JAX's arrays and pytrees."""

    def __init__(self, function: Any, inputs: tuple[Any, ...], keywords: Values) -> None:
        super().__init__(Arguments(function, inputs, keywords))
        self.jax = jax = sys.modules["jax"]
        self.function, self.keywords, self.conjugates = function, keywords, True
        leaves, self.structure = jax.tree.flatten_with_path(inputs)
        fixed = getattr(function, "nondiff_argnums", ())
        self.leaves: Values = {}
        numbers: Values = {}
        for (position, *path), leaf in leaves:
            name = self.arguments.names[position.idx] + jax.tree_util.keystr(tuple(path))
            self.leaves[name] = leaf
            if bits(leaf) and position.idx not in fixed:
                (self.variables if hasattr(leaf, "dtype") else numbers)[name] = leaf
        self.is_double = any(bits(leaf) == 64 for leaf in self.variables.values())
        # Compiling the whole layer is several times quicker than JAX's compiling each operation.
        self.compiled = {
            step: jax.jit(step, compiler_options=_QUICKLY) for step in (self._call, self._vjp)
        }
        # A Python float beside arrays is a setting, unless the user's own rule has its gradient.
        if numbers and (isinstance(function, jax.custom_vjp) or not self.variables):
            run = self.forward(self.variables | numbers)
            gradients = run.backward(run.ones())
            used = {name for name in numbers if gradients[name] != 0 or not self.variables}
            checked = used | self.variables.keys()
            self.variables = {name: leaf for name, leaf in self.leaves.items() if name in checked}

    def forward(self, values: Values) -> ForwardPass:
        def run(upstream: list[Any]) -> tuple[list[Any], Values]:
            return self._run(self._vjp, values, upstream)

        outputs, _ = run(self.outputs(values))  # any upstream gradient will do
        return ForwardPass(outputs, lambda upstream: run(upstream)[1])

    def outputs(self, values: Values) -> list[Any]:
        return self._run(self._call, values)

    def _run(self, step: Callable[..., Any], *arguments: Any) -> Any:
        jax = self.jax
        with jax_float64(self.is_double):
            if step in self.compiled:
                try:
                    return self.compiled[step](*arguments)
                except (jax.errors.JAXTypeError, jax.errors.JAXIndexError):
                    del self.compiled[step]  # it branches on its inputs, or passes them to NumPy
            return step(*jax.tree.map(jax.numpy.asarray, arguments))

    def _call(self, values: Values) -> list[Any]:
        inputs = self.structure.unflatten((self.leaves | values).values())
        return floats(self.jax.tree.leaves(self.function(*inputs, **self.keywords)))

    def _vjp(self, values: Values, upstream: list[Any]) -> tuple[list[Any], Values]:
        outputs, pull_back = self.jax.vjp(self._call, values)
        return outputs, pull_back(upstream)[0]
