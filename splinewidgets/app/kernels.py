"""Kernels that start only with a seat in the room, and end with it."""

import asyncio
from contextvars import ContextVar
from datetime import UTC, datetime
from subprocess import DEVNULL
from typing import Any

from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager

from splinewidgets.app.room import Room

# A reload asks for its new page before its old one has said goodbye.
_WAITS, _WAIT = 10, 0.2
#: Voilà starts the kernel, in the task of the request that was admitted.
_admitted: ContextVar[str] = ContextVar("seat")


class Kernels(AsyncMappingKernelManager):
    """Jupyter's manager of kernels, which tells the room all that it hears."""

    room: Room

    async def admit(self) -> str | None:
        """A seat for this request's kernel. In a full room, a deserted one makes way."""
        for _ in range(_WAITS):
            if seat := self.room.admit():
                _admitted.set(seat)
                return seat
            if (deserted := self.room.deserted()) and deserted in self:
                await self.shutdown_kernel(deserted)
            else:
                await asyncio.sleep(_WAIT)
        return None

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        # Each kernel's warnings would scroll the QR code away. Voilà logs the errors of cells.
        return await super().start_kernel(kernel_id=_admitted.get(), stderr=DEVNULL, **options)

    async def shutdown_kernel(  # type: ignore[override]
        self, kernel_id: str, now: bool = False, restart: bool = False
    ) -> None:
        if kernel_id in self.room:  # Its page and the culler may both ask.
            self.room.free(kernel_id)
            await super().shutdown_kernel(kernel_id, now=now, restart=restart)

    def remove_kernel(self, kernel_id: str) -> Any:
        self.room.free(kernel_id)  # One that has died for good is never shut down.
        return super().remove_kernel(kernel_id)

    async def cull_kernel_if_idle(self, kernel_id: str) -> None:
        if kernel_id in self:  # It may have ended while others were culled.
            used = getattr(self.get_kernel(kernel_id), "last_activity", datetime.now(UTC))
            if self.room.is_over(kernel_id, (datetime.now(UTC) - used).total_seconds()):
                await self.shutdown_kernel(kernel_id)

    def notify_connect(self, kernel_id: str) -> None:
        super().notify_connect(kernel_id)
        self.room.connected(kernel_id, 1)

    def notify_disconnect(self, kernel_id: str) -> None:
        super().notify_disconnect(kernel_id)
        self.room.connected(kernel_id, -1)
