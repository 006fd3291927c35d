"""What is kept of an environment's observations: columns, small images, text and an encoding."""

import zlib
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from markovscope.agents.given_encoder import read_encoder
from markovscope.agents.recorder import Reader, Recorder, Recording
from markovscope.data.images import thumbnail
from markovscope.environments.columns import Columns
from markovscope.environments.naming import action_columns, columns_beside_images
from markovscope.environments.spaces import image_paths, part_at, text_paths
from markovscope.errors import InputError

_ENCODING = "(encoding)"


class Observer:
    """Makes recorders for one environment, and sorts what they kept.

    Args:
        env: The environment, or a stand-in with its spaces and names.
        encoder: As `read_encoder` takes it, or None.

    Attributes:
        columns: The columns of what is neither an image nor text.
        images, texts: The names of those parts, and the keys that lead to each.
    """

    def __init__(self, env: gym.Env, encoder: Any = None) -> None:
        self._make_encoder = None if encoder is None else read_encoder(encoder)
        self._actions = action_columns(env)
        self.images = image_paths(env.observation_space)
        self.texts = text_paths(env.observation_space)
        try:
            self.columns = columns_beside_images(env)
        except InputError:
            if encoder is None:
                raise
            self.columns = Columns((), gym.spaces.Tuple(()))  # such as a graph: only it can read it

    def recorder(self) -> Recorder:
        """A new recorder, whose encoder starts afresh."""
        readers = {name: _reader(thumbnail, path) for name, path in self.images.items()}
        readers |= {name: _reader(_checksum, path) for name, path in self.texts.items()}
        if self._make_encoder:
            readers[_ENCODING] = self._make_encoder()
        return Recorder(self.columns, self._actions, readers)

    def thumbnails(self, recording: Recording) -> dict[str, np.ndarray]:
        """Each image's frames."""
        return {name: recording.arrays[name] for name in self.images}

    def encodings(self, recording: Recording) -> np.ndarray | None:
        """(rows, width): what the encoder gave, if there is one."""
        return recording.arrays.get(_ENCODING)

    def warnings(self, recording: Recording) -> tuple[str, ...]:
        """Name the text that could have mattered."""
        return tuple(
            f"{name} is text and was left out, but it varies. If it affects the next step or the "
            "reward, its absence can look like memory. Turn it into numbers with a wrapper."
            for name in self.texts
            if np.ptp(recording.arrays[name]) and not self._make_encoder
        )


def _reader(read: Callable[[Any], np.ndarray], path: tuple[Any, ...]) -> Reader:
    return lambda observation, _: read(part_at(observation, path))


def _checksum(text: Any) -> np.ndarray:
    return np.array(zlib.crc32(ascii(text).encode()))
