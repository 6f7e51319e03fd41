"""What a PostgreSQL URL asks of TLS, in the driver's terms. What cannot be done is refused, never left out."""

import os
from collections.abc import Mapping

from reactor.errors import ConfigError

_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_SSLMODE = {mode: mode for mode in _MODES} | {"no-verify": "require"}
_SWITCH = {"true": "require", "1": "require", "false": "disable", "0": "disable"}
# For each parameter, the least sslmode that each of its values needs.
_NEEDS: dict[str, Mapping[str, str | None]] = {
    "sslmode": _SSLMODE,
    "ssl": _SSLMODE | _SWITCH,
    "requiressl": {"1": "require", "0": None},
    "sslaccept": {"strict": "verify-full", "accept_invalid_certs": None},
    # The driver has no channel binding. A verified certificate also keeps out a server in the middle.
    "channel_binding": {"require": "verify-full", "prefer": None, "disable": None},
    "gssencmode": {"prefer": None, "disable": None},
}
_BEYOND_THE_DRIVER = ("require_auth", "requirepeer", "sslcertmode", "sslcrldir", "sslidentity")


def translate(options: dict[str, str], *, on_socket: bool) -> bool:
    """Replace the TLS parameters with the strictest sslmode that they need. Return whether one is channel binding."""
    for name in _BEYOND_THE_DRIVER:
        if name in options:
            raise ConfigError(
                f"the store's URL has {name}, which the driver cannot honour. Remove it, and protect the "
                "connection with sslmode=verify-full, sslrootcert, sslcert and sslkey."
            )
    if "sslaccept" in options and "sslcert" in options and "sslkey" not in options:
        options.setdefault("sslrootcert", options.pop("sslcert"))  # which is what Prisma means by it
    binding = options.get("channel_binding") == "require"
    if binding and (on_socket or options.get("sslmode") == "disable"):
        raise ConfigError("the store's URL has channel_binding=require, but it connects without TLS")
    own_mode = "sslmode" in options or "ssl" in options
    needs = [mode for name in _NEEDS if name in options and (mode := _need(name, options.pop(name)))]
    if options.get("sslrootcert") == "system":
        needs.append("verify-full")  # anyone can get a certificate for some other name from those roots
    if needs and not own_mode and os.environ.get("PGSSLMODE") in _MODES:
        needs.append(os.environ["PGSSLMODE"])
    if needs:
        options["sslmode"] = max(needs, key=_MODES.index)
    return binding


def _need(name: str, value: str) -> str | None:
    mode = value.lower().replace("verify_", "verify-")
    if mode not in _NEEDS[name]:
        raise ConfigError(f"the store's {name} must be one of: {', '.join(_NEEDS[name])}")
    return _NEEDS[name][mode]


def with_roots(parameters: Mapping[str, str]) -> Mapping[str, str]:
    """Name the system's root certificates if they are asked for, or if verify-full has no others."""
    roots = parameters.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
    has_own = roots or "service" in parameters or os.path.exists(os.path.expanduser("~/.postgresql/root.crt"))
    if parameters.get("sslmode") != "verify-full" or (has_own and roots != "system"):
        return parameters
    import ssl

    paths = ssl.get_default_verify_paths()
    bundle = paths.cafile or os.path.join(paths.capath or "/etc/ssl/certs", "ca-certificates.crt")
    return {**parameters, "sslrootcert": bundle}
