"""A study's shares as Dask's tasks. The scheduling and the retries are Dask's."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from . import _core
from ._messages import logger

#: Measurements, which only the extension module can read.
ShardRows: TypeAlias = tuple[dict[str, bytes], dict[str, bytes]]

# Several to a thread, so that a slow or lost worker costs little.
_SHARES_PER_THREAD = 4
# An adaptive cluster has no workers until there are tasks.
_FEWEST_SHARES = 16
# For a read that fails once, as on a busy file system. A lost worker's tasks are rerun anyway.
_RETRIES = 2


def spread(
    client: Any,
    study: str | PathLike[str],
    out: str | PathLike[str],
    shares: int | None,
    briefing: str,
) -> Iterator[ShardRows]:
    """The shares' measurements as they come in. However it ends, it leaves no task behind."""
    from distributed import as_completed

    threads = sum(client.nthreads().values())
    if threads == 0:
        logger.warning("The cluster has no workers yet. claimc is waiting for them.")
    shares = shares or max(_FEWEST_SHARES, _SHARES_PER_THREAD * threads)
    futures = client.map(
        measure_share,
        [f"{index}/{shares}" for index in range(shares)],
        # A worker has its own working directory.
        study=Path(study).absolute(),
        out=Path(out).absolute(),
        briefing=briefing,
        retries=_RETRIES,
        pure=False,
    )
    try:
        for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
            yield future.result()
            # Or its worker's death would have it measured again.
            future.release()
        logger.info("The workers have measured all %d shares. The rest is done here.", shares)
    finally:
        for future in futures:
            future.release()


def measure_share(shard: str, study: Path, out: Path, briefing: str) -> ShardRows:
    return _core.measure_share(study, out, shard, briefing)
