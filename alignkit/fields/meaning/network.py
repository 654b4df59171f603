"""Compiles a BERT encoder's layers (Devlin et al. 2019) into an ONNX graph with 8-bit weights.

Each token's activations are scaled by themselves, so a text's vector does not depend on its batch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from alignkit.arrays import Floats

CONTRIBUTED = ("MatMulIntegerToFloat", "MultiHeadAttention", "BiasGelu")
MOST_WEIGHT = 63  # two products must fit 16 bits on processors without VNNI


def compiled_layers(config: dict[str, Any], weight: Callable[[str], Floats]) -> bytes:
    """From `embedded` (B, T, H), the sum of a token's embeddings, to `states` (B x T, H)."""
    graph, width = _Graph(weight, config["layer_norm_eps"]), config["hidden_size"]
    shape, flat = graph.node("Shape", "embedded"), np.array([-1, width])
    state = graph.normalised(graph.node("Reshape", "embedded", flat), "embeddings")
    for number in range(config["num_hidden_layers"]):
        layer, rounded = f"encoder.layer.{number}", graph.rounded(state)
        names = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        parts = (graph.node("Reshape", graph.product(rounded, name), shape) for name in names)
        biases = np.concatenate([weight(f"{name}.bias") for name in names])
        heads = config["num_attention_heads"]
        mixed = graph.node("MultiHeadAttention", *parts, biases, num_heads=heads)
        state = graph.added(state, graph.node("Reshape", mixed, flat), f"{layer}.attention.output")
        wide = graph.product(graph.rounded(state), f"{layer}.intermediate.dense")
        wide = graph.node("BiasGelu", wide, weight(f"{layer}.intermediate.dense.bias"))
        state = graph.added(state, wide, f"{layer}.output")
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None)]
        for name in ("embedded", state)
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    whole = helper.make_graph(graph.nodes, "encoder", inputs, outputs, initializer=graph.constants)
    return helper.make_model(whole, opset_imports=versions, ir_version=8).SerializeToString()


class _Graph:
    def __init__(self, weight: Callable[[str], Floats], epsilon: float) -> None:
        self.weight, self.epsilon = weight, epsilon
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """The name of its output. An input is such a name, or an array."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"n{len(self.nodes)}"
        domain = "com.microsoft" if operator in CONTRIBUTED else ""
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def rounded(self, rows: str) -> tuple[str, str]:
        """Bytes around 128, and (rows, 1) the greatest magnitude in each row."""
        size = self.node("ReduceMax", self.node("Abs", rows), axes=[1])
        unit = self.node("Div", rows, size)
        return self.node("QuantizeLinear", unit, np.float32(1 / 127), np.uint8(128)), size

    def product(self, rounded: tuple[str, str], name: str) -> str:
        matrix = self.weight(f"{name}.weight").T
        step = np.abs(matrix).max(0).clip(1e-12) / MOST_WEIGHT
        steps, scales = np.rint(matrix / step).astype(np.int8), (np.float32(1 / 127), step)
        unit = self.node("MatMulIntegerToFloat", rounded[0], steps, *scales, np.uint8(128))
        return self.node("Mul", unit, rounded[1])

    def added(self, state: str, rows: str, name: str) -> str:
        """LayerNorm(state + dense(rows))."""
        change = self.product(self.rounded(rows), f"{name}.dense")
        change = self.node("Add", change, self.weight(f"{name}.dense.bias"))
        return self.normalised(self.node("Add", change, state), name)

    def normalised(self, rows: str, name: str) -> str:
        scale, shift = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.node("LayerNormalization", rows, scale, shift, epsilon=self.epsilon)

    def _constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.array(array), f"c{len(self.constants)}"))
        return self.constants[-1].name
