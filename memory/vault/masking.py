"""A secret rotation of an account's vectors. It keeps their distances, so it masks them; it does not encrypt them."""

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

ROUNDS = 3
Vectors = NDArray[np.float32]


class Mask:
    """Rounds of a secret shuffle, secret sign flips and a Hartley transform, each of them orthogonal.

    The secrets come from an AES key stream, not from NumPy's generators, whose streams may change between releases.
    """

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._rounds: dict[int, tuple[NDArray[np.uint16], NDArray[np.int8]]] = {}

    def apply(self, vectors: Vectors) -> Vectors:
        dimensions = vectors.shape[-1]
        rotated = vectors.astype(np.float64)
        for order, signs in zip(*self._secrets(dimensions), strict=True):
            rotated = _hartley(rotated[..., order] * signs)
        return rotated.astype(np.float32)

    def remove(self, masked: Vectors) -> Vectors:
        dimensions = masked.shape[-1]
        rotated = masked.astype(np.float64)
        for order, signs in reversed(list(zip(*self._secrets(dimensions), strict=True))):
            rotated[..., order] = _hartley(rotated) * signs
        return rotated.astype(np.float32)

    def _secrets(self, dimensions: int) -> tuple[NDArray[np.uint16], NDArray[np.int8]]:
        if dimensions not in self._rounds:
            stream = Cipher(algorithms.AES(self._key), modes.CTR(dimensions.to_bytes(8) + bytes(8))).encryptor()
            draws = np.frombuffer(stream.update(bytes(ROUNDS * dimensions * 8)), "<u8").reshape(ROUNDS, dimensions)
            self._rounds[dimensions] = (
                np.argsort(draws, kind="stable").astype(np.uint16),
                np.where(draws & 1, 1, -1).astype(np.int8),
            )
        return self._rounds[dimensions]


def _hartley(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    """It is its own inverse."""
    spectrum = np.fft.fft(vectors, norm="ortho")
    return spectrum.real - spectrum.imag
