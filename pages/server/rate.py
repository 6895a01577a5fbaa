"""How often one visitor may ask, so that others are still served."""

import time
from collections import Counter
from contextlib import suppress
from ipaddress import ip_address, ip_network

from starlette.requests import Request

from pages.server import internals
from ripeness.training.space import is_space

PER_MINUTE = 600  # uploads and events. Opening a tab takes about ten
WAITING = 30  # events in the queue: slow ones would fill it at a far lower rate
THIS_COMPUTER = "this computer"


class RateLimit:
    """Counts each visitor's requests, afresh every minute."""

    def __init__(self, public: bool) -> None:
        self.public, self.began = public, time.monotonic()
        self.counts: Counter[str] = Counter()

    def refusal(self, request: Request) -> str | None:
        """Counts this request, and says why if it is one too many."""
        visitor = visitor_of(request)
        if visitor == THIS_COMPUTER and not self.public:
            return None
        if time.monotonic() - self.began >= 60:
            self.began, self.counts = time.monotonic(), Counter()
        self.counts[visitor] += 1
        if self.counts[visitor] > PER_MINUTE:
            return f"A visitor may make {PER_MINUTE} requests a minute. Try again in a minute."
        if sum(visitor_of(each) == visitor for each in internals.waiting_requests(request.app)) >= WAITING:
            return f"A visitor may have {WAITING} requests waiting. Try again when they are answered."
        return None


def visitor_of(request: Request) -> str:
    """A visitor's address. Uvicorn has already looked behind a proxy or a tunnel on this computer."""
    if is_space():  # its proxies add to the end of this list; a visitor can forge only the start
        for hop in reversed(request.headers.get("x-forwarded-for", "").split(",")):
            with suppress(ValueError):
                if ip_address(hop.strip()).is_global:
                    return _network(hop.strip())
    return _network(request.client.host if request.client else "")


def _network(host: str) -> str:
    try:
        address = ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return host
    if address.is_loopback:
        return THIS_COMPUTER
    # One IPv6 household has a whole /64 of addresses.
    return str(ip_network((address, 64), strict=False) if address.version == 6 else address)
