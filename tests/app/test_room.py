"""Who holds a kernel, and until when."""

import pytest

from splinewidgets.app.room import PATIENCE, Room


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def room(clock):
    return Room(2, 3600, clock)


def seated(room):
    seat = room.admit()
    room.loaded(seat)
    room.connected(seat, 1)
    return seat


def test_pages_that_are_still_loading_count(room):
    first, second = room.admit(), room.admit()
    assert first != second
    assert (room.admit(), room.deserted()) == (None, None)
    room.free(first)
    assert room.admit()


def test_an_open_tab_stays_until_it_is_idle(room, clock):
    seat = seated(room)
    clock.now = 1e6
    assert not room.is_over(seat, 3599)
    assert room.is_over(seat, 3600)


def test_a_slow_notebook_is_not_idle_but_a_page_that_never_connects_goes(room, clock):
    seat = room.admit()
    clock.now = 1e6
    assert not room.is_over(seat, 1e6)
    room.loaded(seat)
    assert not room.is_over(seat, 0)
    clock.now += PATIENCE
    assert room.is_over(seat, 0)


def test_a_phone_may_come_back_for_a_while(room, clock):
    seat = seated(room)
    room.connected(seat, -1)
    clock.now += PATIENCE - 1
    assert not room.is_over(seat, 0)
    room.connected(seat, 1)
    clock.now += PATIENCE
    assert (room.is_over(seat, 0), room.deserted()) == (False, None)
    room.connected(seat, -1)
    clock.now += PATIENCE
    assert room.is_over(seat, 0)


def test_whoever_left_first_makes_way_first(room, clock):
    early, late = seated(room), seated(room)
    room.connected(late, -1)
    clock.now += 1
    room.connected(early, -1)
    assert room.deserted() == late


def test_leaving_a_page_that_is_loading_ends_it_soon(room, clock):
    seat = room.admit()
    room.abandoned(seat)
    room.loaded(seat)
    assert room.deserted() == seat
    clock.now += PATIENCE / 10
    assert room.is_over(seat, 0)
