"""Keeps the libraries from reporting to their makers. SECURITY.md lists them."""

from __future__ import annotations

import os
import sys

_SWITCHES = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_XET_TELEMETRY_ENABLED": "false",  # The Hub client's downloader.
    "DISABLE_TELEMETRY": "1",  # Older releases of transformers and diffusers.
    "NNCF_CI": "1",
    "DO_NOT_TRACK": "1",
}


def turn_off() -> None:
    """Call before importing any library. Child processes inherit the variables."""
    os.environ.update(_SWITCHES)
    # OpenVINO has no variable for this, but it and NNCF use a stub if the import fails.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
