"""The least that any reader of the files must spend on two cores, in seconds."""

import math
import os
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import deflate
import h5py
import numcodecs
import numpy as np

CORES = 2
BUFFER = 2**20

# A file, the size of its chunks once inflated, and each chunk's offset and stored size.
Chunks = tuple[Path, int, list[tuple[int, int]]]


def bare_read(files: Sequence[Path]) -> float:
    """Each thread reads its half of every file into one reused buffer."""

    def read(share: int) -> None:
        buffers = [bytearray(BUFFER)]
        for path in files:
            with path.open("rb", buffering=0) as file:
                blocks = -(-path.stat().st_size // BUFFER)
                for block in range(blocks * share // CORES, blocks * (share + 1) // CORES):
                    os.preadv(file.fileno(), buffers, block * BUFFER)

    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(read, range(CORES)))
    return time.perf_counter() - start


def find_chunks(files: Sequence[Path]) -> list[Chunks]:
    found = []
    for path in files:
        with h5py.File(path) as file:
            if "pred" in file:
                dataset = file["pred"]
                chunks: list[Any] = []
                dataset.id.chunk_iter(chunks.append)
                places = [(chunk.byte_offset, chunk.size) for chunk in chunks]
                found.append((path, math.prod(dataset.chunks) * dataset.dtype.itemsize, places))
    return found


def bare_inflation(chunks: list[Chunks]) -> float:
    """The slower process's time inside libdeflate, without start-up, reading or unshuffling."""
    shares = [
        [(path, size, places[share::CORES]) for path, size, places in chunks]
        for share in range(CORES)
    ]
    with ProcessPoolExecutor(CORES) as pool:
        return max(pool.map(inflate, shares))


def inflate(chunks: list[Chunks]) -> float:
    seconds = 0.0
    for path, size, places in chunks:
        with path.open("rb", buffering=0) as file:
            for offset, length in places:
                stored = os.pread(file.fileno(), length, offset)
                start = time.perf_counter()
                deflate.zlib_decompress(stored, size)
                seconds += time.perf_counter() - start
    return seconds


def bare_blosc(files: Sequence[Path]) -> float:
    """The slower process's time to read its chunks and decode them into one reused buffer."""
    with ProcessPoolExecutor(CORES) as pool:
        return max(pool.map(unpack_blosc, [files[share::CORES] for share in range(CORES)]))


def unpack_blosc(files: Sequence[Path]) -> float:
    codec = numcodecs.Blosc()
    buffer = np.frombuffer(codec.decode(files[0].read_bytes()), "u1").copy()
    start = time.perf_counter()
    for path in files:
        codec.decode(path.read_bytes(), buffer)
    return time.perf_counter() - start
