"""Workers on a Dask cluster. Only `spread` goes there: `map` is for work too fine to send."""

import io
import pickle
import secrets
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from hashlib import blake2b
from typing import Any

from relearn.control import Forks, Item, Result, Stopped, Watch, Workers
from relearn.errors import RelearnError, SettingError

_CONNECTING, _WAITING, _GLANCE, _GRACE = 4, 4, 0.1, 0.5  # seconds
_BATCHES_A_THREAD = 4
_LARGE_BYTES, _MANY_TEXTS = 1 << 14, 200
_LOCK = type(threading.Lock())
_EXTRA = 'Install it from the clone: pip install ".[cluster]"'

_here = threading.local()  # has `is_worker` while a task runs, which then keeps its work to itself
_links: "weakref.WeakValueDictionary[object, Link]" = weakref.WeakValueDictionary()


def workers_for(jobs: int | None, cluster: object, forks: bool = False) -> Workers:
    if link := link_to(cluster):
        return Remote(jobs, link)
    return Forks(jobs) if forks else Workers(jobs)


def link_to(cluster: object) -> "Link | None":
    """`cluster` is an address, a Dask client or None. Those who hold a link at once share it."""
    if cluster is None or getattr(_here, "is_worker", False):
        return None
    if not isinstance(cluster, str) and not hasattr(cluster, "scheduler_info"):
        raise SettingError(
            f"cluster cannot be {cluster}", hint="It is an address or a Dask client."
        )
    key = cluster if isinstance(cluster, str) else id(cluster)
    return _links.get(key) or _links.setdefault(key, Link(cluster))


class Link:
    """A connection, and all that has been sent over it. The cluster forgets that when it goes."""

    def __init__(self, cluster: Any) -> None:
        from importlib.metadata import version  # which is slow to import

        self.client = self._connected(cluster) if isinstance(cluster, str) else cluster
        self.sent: dict[bytes, Any] = {}
        self.name = f"relearn-{secrets.token_hex(4)}"
        ours = version("relearn-ilp")
        try:
            theirs = self.client.run(version, "relearn-ilp", on_error="return")
        except (OSError, RuntimeError, AttributeError):
            raise RelearnError("the client has no connection to its scheduler") from None
        for worker in (worker for worker, found in theirs.items() if found != ours):
            raise RelearnError(f"the worker {worker} does not have relearn {ours}", hint=_EXTRA)

    def _connected(self, address: str) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise RelearnError("a cluster needs Dask", hint=_EXTRA) from None
        try:
            client = Client(address, timeout=_CONNECTING, set_as_default=False)
        except (OSError, ValueError, RuntimeError, AssertionError):
            hint = "Start one with `dask scheduler`. An address is like tcp://host:8786."
            raise RelearnError(f"no Dask scheduler answers at {address}", hint=hint) from None
        weakref.finalize(self, _close, client)
        try:
            client.wait_for_workers(1, _WAITING)
        except TimeoutError:
            hint = f"Start one with `dask worker {address}`."
            raise RelearnError(f"the scheduler at {address} has no workers", hint=hint) from None
        return client

    def held(self, data: bytes) -> Any:
        """As a task and not by scattering, so that the scheduler can make good a worker's death."""
        if (digest := blake2b(data, digest_size=16).digest()) not in self.sent:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                key = f"{self.name}-data-{digest.hex()}"
                self.sent[digest] = self.client.submit(bytes, data, key=key)
        return self.sent[digest]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


def _close(client: Any) -> None:
    with suppress(OSError, RuntimeError):
        client.close(_GRACE * 4)


class Remote(Workers):
    def __init__(self, jobs: int | None, link: Link) -> None:
        super().__init__(jobs)
        self._link: Link | None = link

    @property
    def shards(self) -> int:
        assert self._link
        return _BATCHES_A_THREAD * max(1, sum(self._link.client.nthreads().values()))

    def spread(
        self, function: Callable[[Item], Result], items: Sequence[Item], check: Callable[[], None]
    ) -> list[Result | None]:
        if len(items) < 2 or (link := self._link) is None:
            return super().spread(function, items, check)
        futures: list[Any] = []
        try:
            parts, size = [*map(link.held, _packed(function))], min(len(items), self.shards)
            for n in range(size):
                own, key = pickle.dumps(items[n::size]), f"{link.name}-work-{secrets.token_hex(8)}"
                futures.append(link.client.submit(_run, own, *parts, key=key))
            _wait(futures, check)
            found: list[Result | None] = [None] * len(items)
            for n, future in enumerate(futures):
                if future.done():
                    found[n::size] = _unpacked(future.result())
            return found
        except (CancelledError, OSError):
            raise RelearnError("the connection to the cluster was lost") from None
        except Exception as error:
            if type(error).__name__ != "KilledWorker":
                raise
            hint = "A task may need more memory than a worker has."
            raise RelearnError(
                "one worker after another died on the same task", hint=hint
            ) from None
        finally:
            for future in futures:
                future.release()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._link = None


def _wait(futures: Sequence[Any], check: Callable[[], None]) -> None:
    """Until all are done, one has failed, or a little after the run is stopped."""
    news, end = threading.Event(), None
    for future in futures:
        future.add_done_callback(lambda _: news.set())
    while not all(future.done() for future in futures) and (end is None or time.monotonic() < end):
        news.wait(_GLANCE)
        news.clear()
        for future in (each for each in futures if each.status in ("error", "cancelled")):
            future.result()
        try:
            check()
        except Stopped:
            end = end or time.monotonic() + _GRACE


def _packed(function: object) -> list[bytes]:
    """The function, and then each large thing that it holds, which later calls will hold too."""
    import cloudpickle

    parts, places, file = list[bytes](), dict[int, tuple[int, object]](), io.BytesIO()

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, thing: Any) -> int | None:
            if not _is_large(thing):
                return None
            if id(thing) not in places:
                places[id(thing)] = len(parts), thing  # held, so that its id stays its own
                parts.append(pickle.dumps(thing, 4))
            return places[id(thing)][0]

        def reducer_override(self, thing: Any) -> Any:
            if isinstance(thing, Workers | _LOCK):
                return (Workers if isinstance(thing, Workers) else _new_lock), ()
            if isinstance(thing, Watch):  # on another machine, only the time of day means the same
                return _TaskWatch, (thing.deadline - time.monotonic() + time.time(),)
            if type(thing).__module__ == "distributed.client":
                return type(None), ()
            return super().reducer_override(thing)

    Packer(file).dump(function)
    return [file.getvalue(), *parts]


class _TaskWatch(Watch):
    """On a worker. Dask lets a task run on when it is cancelled, so that counts as an interrupt."""

    def __init__(self, moment: float) -> None:
        from distributed import get_worker

        super().__init__(moment - time.time())
        worker = get_worker()
        self._task = worker.state.tasks.get(worker.get_current_task())

    @property
    def is_interrupted(self) -> bool:
        return super().is_interrupted or getattr(self._task, "state", None) == "cancelled"


def _new_lock() -> object:
    return threading.Lock()


def _is_large(thing: Any) -> bool:
    kind = type(thing)
    if kind in (tuple, list):
        return len(thing) > _MANY_TEXTS and all(type(each) is str for each in thing)
    if kind is str:
        return len(thing) > _LARGE_BYTES
    is_array = kind.__module__ == "pyarrow.lib" or (
        kind.__name__ == "ndarray" and thing.dtype != object
    )
    return is_array and getattr(thing, "nbytes", 0) > _LARGE_BYTES


def _run(items: bytes, function: bytes, *parts: bytes) -> bytes:
    """Each task has its own copy of everything, since a fit may write into its arrays."""
    loaded: dict[int, object] = {}

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, place: int) -> object:
            if place not in loaded:
                loaded[place] = pickle.loads(parts[place])
            return loaded[place]

    from relearn.engine import blas

    _here.is_worker = True
    try:
        with blas.one_thread():
            work = Unpacker(io.BytesIO(function)).load()
            return pickle.dumps([*map(work, pickle.loads(items))], 4)
    except (RelearnError, Stopped) as error:
        return pickle.dumps(error)
    finally:
        _here.is_worker = False


def _unpacked(results: bytes) -> list[Any]:
    if isinstance(found := pickle.loads(results), Exception):
        raise found
    return list(found)
