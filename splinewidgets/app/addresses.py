"""The addresses at which other devices find the app."""

import ipaddress
import socket

import psutil


def reachable(host: str) -> list[str]:
    """The hosts to put in addresses. For 0.0.0.0 or ::, this machine's own on each network."""
    wanted = {"0.0.0.0": socket.AF_INET, "::": socket.AF_INET6}.get(host)
    if wanted is None:
        return [host]
    cards = psutil.net_if_stats()
    own = [
        ipaddress.ip_address(each.address)
        for card, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if each.family == wanted and card in cards and cards[card].isup
    ]
    shared = [each for each in own if not (each.is_loopback or each.is_link_local)]
    # Docker's own network, in 172.16.0.0/12, is seldom the room's.
    shared.sort(key=lambda each: each in ipaddress.ip_network("172.16.0.0/12"))
    return [str(each) for each in shared] or ["localhost"]


def address(host: str, port: int, token: str, path: str = "") -> str:
    """What a visitor opens."""
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/{path}?token={token}"
