"""All use of pythreejs: a stage whose box runs from 0 to 1, and bodies that stand on it."""

from functools import lru_cache
from typing import Any

import numpy as np
import pythreejs as three
from numpy.typing import NDArray

from splinewidgets.scenes.geometry import colours, in_box
from splinewidgets.scenes.scene import Dots, Net, Sheet, Surface
from splinewidgets.scenes.shading import BOX_HEIGHT, shaded
from splinewidgets.widgets.frontend import close_tree
from splinewidgets.widgets.plots.plot import Solid

Arrays = dict[str, NDArray[Any]]

_DISTANCE = 4.0  # Of the camera, in sides of the box.
_HIDDEN_OPACITY = 0.3
_NET_POINT_SIZE, _HANDLE_SIZE = 5, 8


class Body:
    """One layer's objects. They are rebuilt only when the layer changes its shape or style."""

    def __init__(self, layer: Solid, arrays: Arrays) -> None:
        self._form = _form(layer, arrays)
        self._arrays = arrays
        self._buffers = {
            name: three.BufferAttribute(array, normalized=name == "color")
            for name, array in self._arrays.items()
        }
        self.objects = self._build(layer)

    def reshape(self, layer: Solid, arrays: Arrays) -> bool:
        """Move the vertices, if the layer still fits these objects."""
        if _form(layer, arrays) != self._form:
            return False
        for name, array in arrays.items():
            if array.tobytes() != self._arrays[name].tobytes():
                self._buffers[name].array = array
        self._arrays = arrays
        return True

    def _geometry(self, *names: str) -> three.BufferGeometry:
        index = self._buffers["index"] if "index" in names else None
        attributes = {name: self._buffers[name] for name in names if name != "index"}
        return three.BufferGeometry(index=index, attributes=attributes)

    def _build(self, layer: Solid) -> list[Any]:
        # Bounding spheres go stale as vertices move, so nothing is culled by them.
        always = {"frustumCulled": False}
        look = {"opacity": layer.opacity, "transparent": layer.opacity < 1}
        if isinstance(layer, Sheet):
            # The offset lets a net that touches the sheet win.
            behind = {"polygonOffset": True, "polygonOffsetFactor": 1, "polygonOffsetUnits": 1}
            paint = three.MeshBasicMaterial(
                vertexColors="VertexColors", side="DoubleSide", **behind, **look
            )
            return [three.Mesh(self._geometry("position", "color", "index"), paint, **always)]
        colour = {"color": colours(layer)[0]}
        size = _point_size(layer)
        dot = {"size": size, "sizeAttenuation": False, "map": _disc(), "alphaTest": 0.1} | colour
        vertices = self._geometry("position")
        if isinstance(layer, Dots):
            return [three.Points(vertices, three.PointsMaterial(**dot, **look), **always)]
        edges = self._geometry("position", "index")
        # A second, faint pass shows the parts of the net that lie behind the sheet.
        faint = {"opacity": _HIDDEN_OPACITY, "transparent": True, "depthTest": False}
        return [
            shape
            for each in (look, faint)
            for shape in (
                three.LineSegments(edges, three.LineBasicMaterial(**colour, **each), **always),
                three.Points(vertices, three.PointsMaterial(**dot, **each), **always),
            )
        ]


class Stage:
    """A renderer with an orbiting camera. js/src/plots/surface.js fits it to its panel."""

    def __init__(self) -> None:
        self._bodies: dict[str, Body] = {}
        self._box = three.Group(
            position=(-0.5, -0.5, -BOX_HEIGHT / 2), scale=(1, 1, BOX_HEIGHT), name="box"
        )
        self._camera = three.PerspectiveCamera(position=(_DISTANCE, 0, 0), up=(0, 0, 1), fov=25)
        orbit = three.OrbitControls(
            controlling=self._camera, enablePan=False, minDistance=1.5, maxDistance=2 * _DISTANCE
        )
        self.renderer = three.Renderer(
            three.Scene(children=[self._box], background=None),
            self._camera,
            controls=[orbit],
            antialias=False,
            alpha=True,
            clearOpacity=0,
        )

    @property
    def view(self) -> tuple[float, float]:
        """The camera's elevation and azimuth in degrees."""
        x, y, z = self._camera.position
        return float(np.degrees(np.arctan2(z, np.hypot(x, y)))), float(np.degrees(np.arctan2(y, x)))

    def look_from(self, view: tuple[float, float]) -> None:
        """Put the camera at an elevation and azimuth."""
        up, around = np.radians(view)
        direction = np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)
        self._camera.position = tuple(float(_DISTANCE * part) for part in direction)

    def show(self, surface: Surface, changed: dict[str, Solid], names: list[str]) -> None:
        """Update the `changed` bodies, and keep only those in `names`."""
        plans = {name: (layer, _arrays(layer, surface)) for name, layer in changed.items()}
        retired = [self._bodies.pop(name) for name in set(self._bodies) - set(names)]
        for name, (layer, arrays) in plans.items():
            body = self._bodies.get(name)
            if body is None or not body.reshape(layer, arrays):
                retired += [body] if body else []
                self._bodies[name] = Body(layer, arrays)
        self._box.children = tuple(shape for name in names for shape in self._bodies[name].objects)
        close_tree(*(shape for body in retired for shape in body.objects))


def _point_size(layer: Net | Dots) -> float:
    if isinstance(layer, Dots):
        return layer.size
    return _HANDLE_SIZE if layer.draggable else _NET_POINT_SIZE


def _form(layer: Solid, arrays: Arrays) -> tuple[object, ...]:
    size = None if isinstance(layer, Sheet) else _point_size(layer)
    return type(layer), colours(layer)[0], layer.opacity, size, len(arrays["position"])


def _capacity(count: int) -> int:
    """Buffers cannot grow, so they have room to spare: a net then keeps them as knots go."""
    return next((room for room in (256, 1024) if room >= count), -(-count // 512) * 512)


def _arrays(layer: Solid, surface: Surface) -> Arrays:
    points = in_box(layer, surface)
    known = np.isfinite(points).all(axis=-1)
    room = _capacity(known.size)
    # Unused and unknown vertices wait behind the camera's far plane.
    position = np.full((room, 3), 1e6, dtype=np.float32)
    position[: known.size] = points.clip(-1e3, 1e3).reshape(-1, 3)
    position[np.flatnonzero(~known)] = 1e6
    if isinstance(layer, Dots):
        return {"position": position}
    index = _index(known.tobytes(), len(points), isinstance(layer, Sheet))
    if isinstance(layer, Net):
        return {"position": position, "index": index}
    colour = np.zeros((room, 3), dtype=np.uint8)
    colour[: known.size] = shaded(points, surface).reshape(-1, 3)
    return {"position": position, "color": colour, "index": index}


@lru_cache(maxsize=4)  # A drag moves a grid's vertices, but seldom changes which are known.
def _index(known: bytes, n_rows: int, filled: bool) -> NDArray[np.uint32]:
    """The triangles or edges of a grid whose corners are all known, padded with ones of no size."""
    ids = np.where(np.frombuffer(known, bool), np.arange(len(known)), -1).reshape(n_rows, -1)
    a, b, c, d = ids[:-1, :-1], ids[1:, :-1], ids[1:, 1:], ids[:-1, 1:]
    groups = [(a, b, c), (a, c, d)] if filled else [(ids[:-1], ids[1:]), (ids[:, :-1], ids[:, 1:])]
    shapes = np.concatenate([np.stack(group, axis=-1).reshape(-1, len(group)) for group in groups])
    used = shapes[shapes.min(axis=1) >= 0].ravel()
    index = np.zeros((6 if filled else 4) * _capacity(ids.size), dtype=np.uint32)
    index[: len(used)] = used
    return index


def _disc() -> three.DataTexture:
    across = np.linspace(-1, 1, 16)
    pixels = np.full((16, 16, 4), 255, dtype=np.uint8)
    pixels[..., 3] = 255 * (np.hypot(across[:, None], across) <= 1.02)
    return three.DataTexture(data=pixels, format="RGBAFormat", type="UnsignedByteType")
