from numba.core import event

from relearn.engine import jit
from relearn.engine.jit import on_compile


def test_a_listener_may_come_in_the_middle_of_compiling():
    ended = []
    event.start_event("numba:compile")
    with on_compile(lambda: None, ended.append):
        event.end_event("numba:compile")
        with event.trigger_event("numba:compile"), event.trigger_event("numba:compile"):
            pass
    assert len(ended) == 1


def test_a_cache_that_names_a_type_that_is_gone_is_dropped(monkeypatch):
    def unpickle(*_):
        raise AttributeError("Can't get attribute 'Gone'")

    cache, dropped = jit._QuickCache(on_compile.__wrapped__), []
    monkeypatch.setattr(cache, "_load_overload", unpickle)
    monkeypatch.setattr(cache, "flush", lambda: dropped.append(True))
    assert (cache.load_overload((), None), dropped) == (None, [True])
