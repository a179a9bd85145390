from numba.core import event

from relearn.engine.jit import on_compile


def test_a_listener_may_come_in_the_middle_of_compiling():
    ended = []
    event.start_event("numba:compile")
    with on_compile(lambda: None, ended.append):
        event.end_event("numba:compile")
        with event.trigger_event("numba:compile"), event.trigger_event("numba:compile"):
            pass
    assert len(ended) == 1
