"""Which addresses a webhook may be sent to."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

NAT64 = ip_network("64:ff9b::/96")
PRIVATE = "is a private address, which the operator has not listed in KEEPWELL_WEBHOOK_PRIVATE_NETWORKS"


class Unreachable(Exception):
    """Why nothing was sent, in words that quote neither the address nor the receiver."""


def is_allowed(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        # These lead to the IPv4 address inside them.
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in settings.WEBHOOK_PRIVATE_NETWORKS):
        return True
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


def checked_url(text: str) -> str:
    """What can be told without a look-up. A name is judged at each delivery, by what it resolves to then."""
    try:
        url = httpx.URL(text)
        host = url.raw_host.decode()
        host.encode("idna")
    except (httpx.InvalidURL, ValueError):
        raise ValueError("is not a valid address") from None
    if url.scheme not in ("http", "https") or not host or not (url.port is None or 0 < url.port < 2**16):
        raise ValueError("must look like https://HOST/PATH")
    if url.userinfo or url.fragment or not text.isprintable() or " " in text:
        raise ValueError("must hold no user name, password, fragment or space")
    try:
        address = ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return text
    if not is_allowed(address):
        raise ValueError(PRIVATE)
    return text


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def addresses_of(url: httpx.URL) -> list[str]:
    """The caller connects to these very addresses, so the name cannot change its answer after the check."""
    try:
        found = resolve(url.raw_host.decode())
    except OSError:
        raise Unreachable("The host's name could not be resolved.") from None
    allowed = [address for address in dict.fromkeys(found) if is_allowed(ip_address(address))]
    if not allowed:
        raise Unreachable(f"The host {PRIVATE}.")
    return allowed
