"""A multi-layer perceptron's forward and backward passes, and Adam, in float32."""

import math
from typing import Any

import numpy as np

from markovscope.agents.compiled.simd import (
    LANES,
    broadcast,
    dot,
    kernel,
    load,
    multiply,
    store,
    view,
    where_less,
)
from markovscope.agents.compiled.workspace import ADAM_BETAS, ADAM_EPSILON, Workspace

# The 13/6 rational approximation that Eigen and XLA use, highest power first. It is within
# 4e-7 of tanh and, unlike the C library's, it vectorises.
_TANH_LIMIT = np.float32(7.905311)
_ODD = tuple(
    np.float32(coefficient)
    for coefficient in (
        -2.76076847742355e-16,
        2.00018790482477e-13,
        -8.60467152213735e-11,
        5.12229709037114e-08,
        1.48572235717979e-05,
        6.37261928875436e-04,
        4.89352455891786e-03,
    )
)
_EVEN = tuple(
    np.float32(coefficient)
    for coefficient in (
        1.19825839466702e-06,
        1.18534705686654e-04,
        2.26843463243900e-03,
        4.89352518554385e-03,
    )
)
_ZERO = np.float32(0)
# An idle unit's moments decay into subnormal numbers, which some CPUs handle very slowly.
_NEGLIGIBLE = np.float32(1e-30)


@kernel
def _tanh(x: Any) -> Any:
    lowest, highest = broadcast(-_TANH_LIMIT), broadcast(_TANH_LIMIT)
    x = where_less(x, lowest, lowest, x)
    x = where_less(highest, x, highest, x)
    return x * _polynomial(_ODD, x * x) / _polynomial(_EVEN, x * x)


@kernel
def _polynomial(coefficients: Any, x: Any) -> Any:
    value = broadcast(coefficients[0])
    for coefficient in coefficients[1:]:
        value = value * x + broadcast(coefficient)
    return value


@kernel
def _activate(signal: np.ndarray, biases: np.ndarray, relu: bool) -> None:
    """Add the biases to each row, and apply the activation."""
    zero = broadcast(0)
    for column in range(0, signal.shape[1], LANES):
        bias = load(biases, 0, column)
        for row in range(len(signal)):
            x = load(signal, row, column) + bias
            store(where_less(x, zero, zero, x) if relu else _tanh(x), signal, row, column)


@kernel
def _through_activation(
    delta: np.ndarray, signal: np.ndarray, bias_gradients: np.ndarray, relu: bool
) -> None:
    """Multiply the deltas by the activation's slope. Their sums are the biases' gradients."""
    zero, one = broadcast(0), broadcast(1)
    for column in range(0, signal.shape[1], LANES):
        total = zero
        for row in range(len(signal)):
            y = load(signal, row, column)
            slope = where_less(zero, y, one, zero) if relu else one - y * y
            scaled = load(delta, row, column) * slope
            store(scaled, delta, row, column)
            total = total + scaled
        store(total, bias_gradients, 0, column)


@kernel
def outputs_of(array: np.ndarray, layer: Any, rows: int) -> np.ndarray:
    """A layer's part of the signals or the deltas."""
    return view(array, layer.signal, (rows, layer.outputs))


@kernel
def forward(work: Workspace, layers: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """The network's outputs for some rows of inputs. Each layer's stay in `work.signals`."""
    rows, parameters = len(inputs), work.parameters
    for layer in layers[:-1]:
        signal = outputs_of(work.signals, layer, rows)
        multiply(inputs, view(parameters, layer.weights, (layer.inputs, layer.outputs)), signal)
        _activate(signal, view(parameters, layer.biases, (1, layer.outputs)), work.settings[0].relu)
        inputs = signal
    head = layers[-1]
    weights = view(parameters, head.weights, (head.outputs, head.inputs))
    outputs = outputs_of(work.signals, head, rows)
    for row in range(rows):
        for unit in range(head.outputs):
            outputs[row, unit] = dot(inputs[row], weights[unit]) + parameters[head.biases + unit]
    return outputs


@kernel
def backward(work: Workspace, layers: np.ndarray, inputs: np.ndarray) -> None:
    """After `forward`, turn the deltas of the network's outputs into its gradients."""
    rows, gradients, head = len(inputs), work.gradients, layers[-1]
    delta = outputs_of(work.deltas, head, rows)
    below = outputs_of(work.signals, layers[-2], rows)
    multiply(delta.T, below, view(gradients, head.weights, (head.outputs, head.inputs)))
    for unit in range(head.outputs):
        total = 0.0
        for row in range(rows):
            total += delta[row, unit]
        gradients[head.biases + unit] = total
    weights_above = view(work.parameters, head.weights, (head.outputs, head.inputs))

    for index in range(len(layers) - 2, -1, -1):
        layer, delta_above = layers[index], delta
        delta, signal = outputs_of(work.deltas, layer, rows), outputs_of(work.signals, layer, rows)
        multiply(delta_above, weights_above, delta)
        bias_gradients = view(gradients, layer.biases, (1, layer.outputs))
        _through_activation(delta, signal, bias_gradients, work.settings[0].relu)
        below = outputs_of(work.signals, layers[index - 1], rows) if index else inputs
        multiply(below.T, delta, view(gradients, layer.weights, (layer.inputs, layer.outputs)))
        if index:
            weights_above = view(work.transposed, 0, (layer.outputs, layer.inputs))
            weights = view(work.parameters, layer.weights, (layer.inputs, layer.outputs))
            _transpose(weights, weights_above)


@kernel
def _transpose(matrix: np.ndarray, out: np.ndarray) -> None:
    for tile in range(len(matrix) // 8):
        for column in range(matrix.shape[1]):
            for row in range(8):
                out[column, np.uint64(8 * tile + row)] = matrix[np.uint64(8 * tile + row), column]


@kernel
def adam_step(work: Workspace) -> None:
    """Clip the gradients' norm, and take one step as torch's Adam does."""
    settings = work.settings[0]
    settings.adam_steps += 1
    beta1, beta2 = ADAM_BETAS
    norm = math.sqrt(dot(work.gradients, work.gradients))
    scale = np.float32(min(1.0, settings.max_grad_norm / (norm + 1e-6)))
    rate = np.float32(settings.learning_rate / (1 - beta1 ** float(settings.adam_steps)))
    correction = np.float32(1 / math.sqrt(1 - beta2 ** float(settings.adam_steps)))
    parameters, gradients = work.parameters, work.gradients
    firsts, seconds = work.first_moments, work.second_moments
    for i in range(len(parameters)):
        gradient = gradients[i] * scale
        first = firsts[i] + np.float32(1 - beta1) * (gradient - firsts[i])
        second = np.float32(beta2) * seconds[i] + np.float32(1 - beta2) * gradient * gradient
        firsts[i] = _ZERO if abs(first) < _NEGLIGIBLE else first
        seconds[i] = _ZERO if second < _NEGLIGIBLE else second
        parameters[i] -= rate * first / (np.sqrt(second) * correction + np.float32(ADAM_EPSILON))
